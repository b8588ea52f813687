"""From titles and texts to vectors, phrases and spellings, for builds and inline documents."""
