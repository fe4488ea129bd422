"""The colors that the plots and the pages share."""

import math

# Okabe and Ito's colors come first, as they stay distinct under color blindness.
_GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#6a4c9c", "#8c6d31", "#a3b518", "#5f6b76"),
    *("#a50f4d", "#00565c", "#f4a3a0", "#2b2f77", "#7fc8a9", "#b59ad9"),
)
HIGH, LOW = "#e8894a", "#5b9bd5"
FULL_CONTRAST = 2.0


def group_color(group: int) -> str:
    """For a group that counts from 0."""
    return _GROUPS[group % len(_GROUPS)]


def ink_on(color: str) -> str:
    """Black or white, whichever is easier to read on the color."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(color[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#ffffff"


def tint(color: str, strength: float) -> str:
    """The color, thinned with white. Strength runs from 0 to 1."""
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in bytes.fromhex(color[1:])).hex()


def heat_color(contrast: float) -> str:
    strength = 0 if math.isnan(contrast) else min(abs(contrast) / FULL_CONTRAST, 1)
    return tint(HIGH if contrast > 0 else LOW, strength)
