"""Browse: constant-time Scatter/Gather over a corpus (Cutting, Karger and Pedersen 1993)."""
