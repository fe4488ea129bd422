"""Rows that are read a block at a time, from a disk or on a cluster."""
