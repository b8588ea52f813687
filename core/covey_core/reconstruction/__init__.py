"""VRCA, clustering by vector reconstruction (Liu, Chen, Liu and Wang 2015). See docs/vrca.md."""
