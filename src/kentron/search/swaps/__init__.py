"""Refiners that move one row or one center at a time."""
