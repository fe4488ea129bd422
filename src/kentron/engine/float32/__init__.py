"""The float32 screen, with rows across the lanes."""
