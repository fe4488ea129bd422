import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kentron.text import listed, number, percent, shell_word


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (1234.56, 1, "1,234.6"),
        (-0.001, 1, "0.0"),
        (0, 3, "0"),
        (float("nan"), 1, "–"),
        (14_770_552, -6, "14.8M"),
        (1_700_000_123, -1, "1,700,000,123"),
        (2.5e-12, 13, "2.5e-12"),
        (3.21e40, -38, "3.21e+40"),
    ],
)
def test_numbers_are_short_but_keep_the_digits_that_matter(value, decimals, text):
    assert number(value, decimals) == text


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_long_list_is_cut_short():
    assert [listed(list("abcde"[:n]), 3) for n in (1, 2, 5)] == ["a", "a and b", "a, b and 3 more"]


@given(st.text("ab ,'\"$\\`;(", max_size=8))
def test_a_shell_reads_a_quoted_word_back(word):
    assert shlex.split(shell_word(word)) == [word]
