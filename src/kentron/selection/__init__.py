"""Choosing k: the sweep, its scores and the verdict."""
