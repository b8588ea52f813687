"""Compiles a server's kernels into the cache, while the demo or the explorer builds its index."""

from covey_core.warming import warm_up, warm_up_clustering
from covey_server.rpc.warming import warm_up_formats

if __name__ == "__main__":
    warm_up_clustering()
    warm_up_formats()
    warm_up(None)
