"""Users' text in a plot: never a formula, in a font that has its script, and no longer than its room."""

import re
import warnings
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from rich.cells import cell_len

from kentron.text import printable, quoted, shortened

_SHORTEST_LINE, _MOST_LETTERS_AN_EM = 5, 3
_REGULAR_WEIGHTS = range(300, 501)


def literal(label: Text) -> Text:
    """Have the label drawn as it is spelled. Matplotlib tries no fonts but those named, so this names the needed."""
    label.set_parse_math(False)
    families = list(label.get_fontfamily())
    missing = {ord(letter) for letter in label.get_text() if letter.isprintable()}
    missing -= _letters_in(font_manager.findfont(label.get_fontproperties()))
    while missing:
        family, file = max(_installed_fonts(), key=lambda font: len(missing & _letters_in(font[1])))
        if missing.isdisjoint(_letters_in(file)):
            warnings.warn(
                f"No installed font can draw {quoted(label.get_text())}. Install one for its script, such as "
                "Noto Sans, or write a report, whose plots use the fonts of the reader's browser.",
                stacklevel=2,
            )
            break
        families.append(family)
        missing -= _letters_in(file)
    label.set_fontfamily(families)
    return label


def clipped(text: str, cells: int) -> str:
    """`shortened` to a width in which a letter of an East Asian script counts twice."""
    return next(short for length in range(max(cells, 2), 0, -1) if cell_len(short := shortened(text, length)) <= cells)


def folded(text: str, ems: float, most_lines: int = 3) -> str:
    """The text on lines of this length, shortened if they do not hold it."""
    ems = max(ems, _SHORTEST_LINE)
    longest = min(len(printable(text)), int(most_lines * ems * _MOST_LETTERS_AN_EM))
    attempts = (_lines(shortened(text, length), ems) for length in range(longest + 1, 0, -1))
    return "\n".join(next(lines for lines in attempts if len(lines) <= most_lines))


def width_of(text: str) -> float:
    """In ems of Matplotlib's own font, which is among the widest."""
    return sum(map(_letter_width, text))


def _lines(text: str, ems: float) -> list[str]:
    """A line breaks between words, or within a word that no line holds."""
    lines = [""]
    for word in re.findall(r"\s*\S+", text):
        for piece in [word] if width_of(word) <= ems else word:
            if width_of(lines[-1] + piece) <= ems:
                lines[-1] += piece
            else:
                lines.append(piece.lstrip())
    return lines


@cache
def _letter_width(letter: str) -> float:
    font = font_manager.FontProperties(family=["DejaVu Sans"], size=100)
    if ord(letter) not in _letters_in(font_manager.findfont(font)):
        return min(cell_len(letter), 1)
    between, without = (
        text_to_path.get_text_width_height_descent(own, font, False)[0] for own in (f"|{letter}|", "||")
    )
    return (between - without) / 100


@cache
def _letters_in(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):
        return frozenset(font_manager.get_font(file).get_charmap())
    return frozenset()


@cache
def _installed_fonts() -> list[tuple[str, str]]:
    """Each upright family with a file of it, those without serifs first."""
    fonts = font_manager.fontManager
    # Matplotlib lists the fonts once, and misses those that are installed later.
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in fonts.ttflist}:
        # It cannot draw some, such as those of colored emoji.
        with suppress(OSError, RuntimeError):
            fonts.addfont(file)
    files = {
        font.name: font.fname
        for font in sorted(fonts.ttflist, key=lambda font: font.fname)
        # A last resort font claims every letter, and draws a box for it.
        if font.style == "normal" and font.weight in _REGULAR_WEIGHTS and not re.search("Last ?Resort", font.name)
    }
    return sorted(files.items(), key=lambda font: (not re.search("Sans|Gothic|Hei", font[0]), font[0]))
