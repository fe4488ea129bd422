"""The colors that the plots, the pages and the workbook share."""

import math

# Okabe and Ito's colors come first, as they stay distinct under color blindness. From the eleventh on, each is the one
# farthest in Oklab from those before it, among the colors that show on both a white and a dark page.
_GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7d5bb8", "#8c6d31", "#a3b518", "#6b7884"),
    *("#b81060", "#007000", "#f8a0f8", "#00d8a8", "#a080f8", "#e0b0a8", "#a09878", "#a83808", "#3088f8", "#f88068"),
    *("#106868", "#b840a8", "#e84868", "#885070", "#0098b8", "#809000", "#b8b8f0", "#28b840", "#4050d0", "#9090b8"),
    *("#a0c098", "#e870e0", "#b06868", "#089000", "#00b8b0", "#c08818", "#7068f0", "#f888b8", "#188058", "#585890"),
    *("#606040", "#70b070", "#e050a8", "#50d0d8", "#a068a0", "#d03030", "#68d048", "#b860d8", "#6080c0", "#903898"),
    *("#d0c060", "#c890e0", "#607800", "#708860", "#90a0f8", "#88b0b8", "#c098a0", "#c88068", "#d0a070", "#885010"),
)
MOST_GROUPS_SHOWN = len(_GROUPS)
HIGH, LOW, SHARE = "#e06c14", "#2a82d2", "#2f9078"
INK, QUIET, FRAME = "#1c2329", "#56606a", "#8a939c"
ON_DARK = {"#ffffff": "#15191d", INK: "#eef1f4", QUIET: "#aab4be"}
"""What takes the place of the paper and the inks on a dark page."""
_FULL_CONTRAST = 2.0
_DEEPEST = 0.62
"""The most opaque shade on which the text of both a white and a dark page can still be read."""


def group_color(group: int) -> str:
    """For a group that counts from 0."""
    return _GROUPS[group % len(_GROUPS)]


def ink_on(color: str) -> str:
    """Nearly black or nearly white, whichever is easier to read on the color. A dark page leaves both as they are."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(color[1:]))
    return "#000001" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fffffe"


def shade(color: str, strength: float) -> str:
    """The color with an opacity, so that it suits any background. Strength runs from 0 to 1."""
    return f"{color}{round(255 * _DEEPEST * min(strength, 1)):02x}"


def heat_color(contrast: float) -> str:
    return shade(HIGH if contrast > 0 else LOW, 0 if math.isnan(contrast) else abs(contrast) / _FULL_CONTRAST)


def on_white(shaded: str) -> str:
    """What a shade looks like on white, for where there is no opacity."""
    *channels, opacity = bytes.fromhex(shaded[1:])
    return "#" + bytes(round(255 - (255 - channel) * opacity / 255) for channel in channels).hex()
