"""The int16 screen, which does the float32 screen's products two at a time."""
