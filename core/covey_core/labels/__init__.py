"""Labels, terms and exemplars for every RPC, from a sample of each cluster's own documents."""
