"""What a user may say about a file, in place of the reader's guesses."""

from dataclasses import dataclass

from kentron.errors import InputError

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command line's flag of that name; None leaves it to the reader.

    `sheet` is a name, or a position from 1. `header_row` is the line that holds the column names, from 1; 0 says
    that there is none.
    """

    sheet: str | int | None = None
    header_row: int | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    keep_totals: bool = False
    keep_999: bool = False
    keep_hidden: bool = False

    def __post_init__(self) -> None:
        if self.sep is not None:
            sep = _SEPARATOR_NAMES.get(self.sep.lower(), self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n':
                raise InputError(f'--sep {self.sep!r} is not a separator. Give one character, such as ";", or "tab".')
            object.__setattr__(self, "sep", sep)
        if self.decimal not in (None, ".", ","):
            raise InputError(f'--decimal {self.decimal!r} is not a decimal mark. Give "." or ",".')
        if self.header_row is not None and self.header_row < 0:
            raise InputError("--header-row cannot be negative. Give the line of the column names, or 0 for none.")
