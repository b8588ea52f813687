"""Browse: constant-time Scatter/Gather over the whole corpus (Cutting, Karger and Pedersen 1993)."""
