"""The compiled kernels and their threads."""
