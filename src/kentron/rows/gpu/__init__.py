"""Rows on a GPU. Only `arrays.py` may be imported without the extra `gpu`."""
