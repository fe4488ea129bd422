"""Rows whose clusters must keep within size limits."""
