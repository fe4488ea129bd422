"""What a column of codes with value labels stands for: numbers, ordered ratings or plain categories."""

import re
from typing import Any

import polars as pl

from kentron.tables.typing.spellings import plain_cell

Labels = dict[Any, str]

# As in "3. Neutral" and "[3] Neutral".
_OWN_CODE = re.compile(r"^[\[(]?-?\d+([\]).:=]| [-=])? +(?=[^\W\d]{3})")
_NON_ANSWER = re.compile(
    r"(?i)\b(do(n.?t| not) know|can.?t (say|choose)|refus(ed|al)|no (answer|response)|missing|unknown|inap\w*|skipped|"
    r"not (applicable|asked|answered|ascertained|stated|known|available|in universe)|prefer not|"
    r"weiß nicht|keine angabe|no sabe|no contesta)\b|^(dk|na|n/a|iap|niu|dk/\w+|ns/nc)$"
)
_GRADED = re.compile(
    r"(?i)\b(very|strongly|somewhat|slightly|fairly|quite|extremely|completely|moderate\w*|mild|severe|neither|neutral|"
    r"(dis)?agree|(dis|un)?satisfied|(un)?likely|(un)?important|never|rarely|seldom|sometimes|often|usually|always|"
    r"daily|weekly|monthly|once|not at all|a little|a lot|less|more|under|over|low\w{0,3}|medium|middle|high\w{0,3}|"
    r"small|large|poor|bad|fair|good|excellent|primary|secondary|tertiary|sehr|eher|muy)\b|\d ?(-|to) ?\D?\d|\d\+"
)
# The ends of the rating scales in use, as from 1 to 7 or from -3 to 3.
_SCALE_ENDS = {(0, 100), *((low, high) for high in range(3, 12) for low in (0, 1, -high))}
_FEWEST_GRADES, _MOST_ANCHORS = 3, 3
# A few codes without a label are slips in a column of categories. More of them make it a column of numbers.
_MOST_SLIPS_SHARE, _LABELS_PER_SLIP = 0.02, 2


def non_answers(codes: pl.Series, labels: Labels) -> list[Any]:
    """The codes, such as 99 for "Refused", that are labelled as no answer and lie outside the range of the answers."""
    suspects = [code for code, label in labels.items() if _NON_ANSWER.search(_OWN_CODE.sub("", label))]
    if not suspects or codes.dtype == pl.String:
        return suspects
    answers = {*labels, *codes.drop_nulls().unique()}.difference(suspects)
    low, high = min(answers, default=0), max(answers, default=0)
    return [float(code) for code in suspects if not low < code < high]


def labelled(codes: pl.Series, labels: Labels, measure: str | None) -> pl.Series:
    """The numbers as they are, or their words: an Enum in the order of the codes if they are grades.

    `measure` is SPSS's level of measurement. SPSS sets "nominal" or "scale" by itself, so only "ordinal" is decisive.
    """
    if codes.dtype == pl.String:
        return codes.replace(labels).cast(pl.Categorical) if labels else codes
    if not labels:
        return codes
    labels = {float(code): label for code, label in labels.items()}
    unlabelled = codes.filter(~codes.is_in(list(labels))).drop_nulls()
    slips = unlabelled.unique().to_list()
    has_numbers = len(unlabelled) > _MOST_SLIPS_SHARE * codes.count() or _LABELS_PER_SLIP * len(slips) > len(labels)
    if has_numbers or _only_anchor_a_scale(labels, measure):
        return codes
    words = dict(sorted((labels | {code: f"{code:.15g}" for code in slips}).items()))
    n_graded = sum(bool(_GRADED.search(plain_cell(label))) for label in labels.values())
    is_ordered = measure == "ordinal" or (len(labels) >= _FEWEST_GRADES and 2 * n_graded > len(labels))
    dtype = pl.Enum(list(dict.fromkeys(words.values()))) if is_ordered else pl.Categorical
    return codes.replace_strict(words, default=None, return_dtype=pl.String).cast(dtype)


def _only_anchor_a_scale(labels: Labels, measure: str | None) -> bool:
    """Judged by the labels alone, so that a few new rows that happen to hold only the ends are read alike."""
    n_bare = sum(label == f"{code:g}" for code, label in labels.items())
    has_gaps = len(labels) <= _MOST_ANCHORS and len(labels) <= max(labels) - min(labels)
    is_rating = (min(labels), max(labels)) in _SCALE_ENDS and measure != "nominal"
    return len(labels) == 1 or 2 * n_bare >= len(labels) or (has_gaps and is_rating)
