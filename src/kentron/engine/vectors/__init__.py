"""Vectors for kernels: the type, its instructions, and arrays laid out for it."""
