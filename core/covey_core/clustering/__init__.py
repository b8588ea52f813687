"""Kernels that partition vectors. They see rows and numbers, never ids or words."""
