"""Reading corpora, and building, updating and verifying indexes."""
