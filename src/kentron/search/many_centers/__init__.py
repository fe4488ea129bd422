"""Seeders and refiners that place many centers at once."""
