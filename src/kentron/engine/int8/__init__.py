"""The int8 screen, with centers across the lanes."""
