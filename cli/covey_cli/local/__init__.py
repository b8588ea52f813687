"""A whole search stack on this machine, for `covey demo` and `covey explore`."""
