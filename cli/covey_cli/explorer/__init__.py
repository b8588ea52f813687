"""The web page of `covey explore`, and the small API behind it."""
