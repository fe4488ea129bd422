import re

import numpy as np
import pytest
from rich.cells import cell_len

from kentron.text import printable, shortened
from kentron.views.summary import summary_text
from tests.grouping.samples import analyzed, hostile, people


def test_the_centers_line_up_under_their_groups():
    text = summary_text(analyzed({"size": [1.0, 2.0, 3.0, 20.0, 22.0]}, 2), 80, with_notes=False)
    assert "Centers  All rows  Group 1   Group 2\nsize          9.6      2.0 ▼    21.0 ▲\n" in text


@pytest.mark.parametrize("width", [50, 80])
def test_many_groups_and_long_names_fit_the_width(width):
    values = np.random.default_rng(0).normal(5000, 900, (33, 80))
    table = {f"a rather long name for the {n}th of all the columns": column for n, column in enumerate(values)}
    text = summary_text(analyzed(table, 9), width, with_notes=True, height=1000)
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(text.count(f"Group {number}") == 2 for number in range(1, 10))


def test_a_very_wide_table_shows_the_columns_that_differ_most():
    values = np.random.default_rng(0).normal(size=(200, 40))
    values[150:, :20] += 9
    text = summary_text(analyzed({f"c{n}x": column for n, column in enumerate(values)}, 2), 80, False, height=100)
    assert all(f"\nc{n}x " in text for n in range(150, 200))
    assert "also give 140 less telling columns" in text


@pytest.mark.parametrize("k", [2, 5, 12, 40, 70])
def test_the_summary_is_about_a_screen_high(k):
    values = np.random.default_rng(0).normal(5000, 900, (30, 300))
    text = summary_text(analyzed({f"measurement {n}": own for n, own in enumerate(values)}, k, scale="z"), 80, False)
    assert len(text.splitlines()) <= 72
    assert all(re.search(rf"^(Group| *) ?{number}[: ]", text, re.MULTILINE) for number in range(1, min(k, 40) + 1))


def test_wide_characters_keep_the_columns_aligned():
    text = summary_text(analyzed(people().rename({"height": "身長"}), 3), 80, with_notes=False)
    rows = [line.rstrip(" ▲▼") for line in text.splitlines() if line.startswith(("身長 ", "weight "))]
    assert cell_len(rows[0]) == cell_len(rows[1])


def test_hostile_names_stay_text():
    text = summary_text(analyzed(hostile(), 3), 120, with_notes=True)
    assert text.replace("\n", "").isprintable()
    assert all(name in text for name in ("[/b]", "$a_^$", r"\x1b[31mred"))


def test_control_characters_are_spelled_out():
    assert printable("a\r\nb\x1b\x9b\u202e é") == r"a b\x1b\x9b\u202e é"
    assert shortened("start of a very long name, end", 11) == "start…, end"
