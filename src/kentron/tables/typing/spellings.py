"""How people write numbers, dates, remarks and "missing". The patterns mean the same to Python and to Polars."""

import re
import unicodedata

import polars as pl

CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥￥₹₩₽₺₪₫₱₦₴฿¢]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN"
    r"|kr\.?|zł|Kč|Ft|lei|Rs\.?)"
)
UNIT = (
    r"(?:[%‰]|[°º] ?[CF]?|[kmµμ]?g|[kcmµμn]?m[²³]?|[mcd]?[lL]|m?s|sec|min|h|hrs?|days?|months?|years?|yrs?|lbs?|oz|ft"
    r"|in|mi|mph|km/h|m/s|k?cal|kJ|[kM]?Wh?|[kMG]?Hz|[KMGT]B|[hkM]?Pa|bar|psi|ppm|rpm|bpm|mmHg|dB|hp|cc|ha|pcs"
    r"|sqft|sqm|acres|kph|mpg|pts|points|units|weeks|hours|minutes|mins|miles)"
)
DIGITS = r"[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[eE][-+]?[0-9]+)?"

# Superscripts and fractions are left alone on purpose: full Unicode folding reads a footnoted 12¹ as 121.
LOOKALIKES = dict(
    zip(
        "０１２３４５６７８９．，－＋％＄（）−–‒‐‑’\u00a0\u202f\u2009\u2007",
        "0123456789.,-+%$()-----'    ",
        strict=True,
    )
)
_DASHES = "".join(sign for sign, plain in LOOKALIKES.items() if plain == "-")
PADDING = " \t\r\n\x00\x1a\u00a0\u202f\u2009\u2007\u3000\u200b\u200e\u200f\ufeff"

_SHEET_ERROR = r"#(?:N/A|NV|NAME\?|GETTING_DATA|(?:DIV/0|VALUE|WERT|REF|BEZUG|NUM|ZAHL|NULL|SPILL|CALC|FIELD|ERROR)!)"
BLANK_TEXT = rf"^(?:|NA|<NA>|NaT|[nN]/[aA]|NaN|nan|NULL|null|\\N|\?|{_SHEET_ERROR})$"
BLANK_NUMBER = (
    rf"(?i)^(?:[-{_DASHES}—_.…?:=+/]*|n[./]? ?[ad]\.?|k\. ?a\.|<na>|nat|-?nan|\(?(?:null|none|blank|empty|missing)\)?"
    rf"|nil|\\n|unknown|undefined|no data|not (?:available|applicable)|{_SHEET_ERROR})$"
)

_OPENING = r"(?:sources?|notes?|quelle|copyright|generated|exported|printed|end of)\b"
REMARK = rf"(?i)[#*©†¹²³(]|```|[0-9a-z]\) |{_OPENING}|.*:(?: |$)"
# A row with a number in it may be an item called "Star Wars: A New Hope", so it takes more to be a remark.
REMARK_WITH_NUMBER = rf"(?i)# |©|{_OPENING}.*(?::| on\b| at\b)|.*:$"

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{4}|[0-9]{2})"
    r"|[12][0-9]{3}[-/][01][0-9]|[01]?[0-9]/[12][0-9]{3}"
    rf"|(?:[0-9]{{1,2}}\.?[- ]?)?{_MONTH}[- ]?(?:[0-9]{{1,2}},? )?[0-9]{{2,4}}"
)
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+][0-9]{2}:?[0-9]{2}))?"
DATE = rf"(?i)^(?:(?:{_DAY})(?:,?[T ]{_TIME})?|{_TIME})$"


def _digits_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{3}})+|(?:[ '][0-9]{{3}})+)"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return rf"(?:(?:{grouped}{lakhs}|[0-9]+)(?:[{decimal}][0-9]+)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_BEFORE, _AFTER = rf"(?:{CURRENCY} *)?", rf"(?: *(?:{CURRENCY}|{UNIT}))?"
_DIGITS_WITH = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
NUMBER = {
    mark: (
        rf"^'?(?:(?:[-+] ?{_BEFORE}|{_BEFORE}[-+]?){digits}{_AFTER}|{_BEFORE}{digits} ?-{_AFTER}"
        rf"|{_BEFORE}\( *{_BEFORE}{digits}{_AFTER} *\){_AFTER})$"
    )
    for mark, digits in _DIGITS_WITH.items()
}
# For telling numbers from words, under either mark. It is lax about signs, which makes it far quicker to compile.
ANY_NUMBER = rf"^'?[-+(]? ?{_BEFORE}[-+(]? *(?:{'|'.join(_DIGITS_WITH.values())}|[0-9]+\.)(?: ?[-)])?{_AFTER}\)?$"

_PLAIN = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
# Room for the largest float with its thousands marks. On far longer cells, Python's matching is slow.
_LONGEST_NUMBER = 500
_TRANSLATION = str.maketrans(LOOKALIKES)


def is_number(cell: str) -> bool:
    """Whether a tidy cell is a number under either decimal mark."""
    if _PLAIN.fullmatch(cell):
        return True
    if len(cell) > _LONGEST_NUMBER:
        return False
    cell = plain_cell(cell)
    return bool(re.search("[0-9]", cell) and re.match(ANY_NUMBER, cell))


def is_blank(cell: str) -> bool:
    return bool(re.match(BLANK_NUMBER, cell))


def tidy_cell(cell: str) -> str:
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    return " ".join(unicodedata.normalize("NFC", cell).strip(PADDING).split())


def tidy(cells: pl.Series) -> pl.Series:
    """Trim the cells, and give one spelling to what looks the same on a screen."""
    cells = cells.str.strip_chars(PADDING)
    if not _is_ascii(cells):
        cells = cells.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    return cells


def plain_cell(cell: str) -> str:
    return cell.translate(_TRANSLATION)


def with_plain_digits(cells: pl.Series) -> pl.Series:
    return cells if _is_ascii(cells) else cells.str.replace_many(LOOKALIKES)


def _is_ascii(cells: pl.Series) -> bool:
    return not cells.str.contains(r"[^\x00-\x7f]").any()
