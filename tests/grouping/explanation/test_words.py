import numpy as np
import pytest

from tests.grouping.samples import analyzed

SIDE = np.repeat([0, 1], [120, 80])


def words(remarks, **options):
    table = {"x": np.random.default_rng(0).normal(9 * SIDE), "y": np.sin(SIDE), "remark": remarks}
    return [set(dict(group.words).get("remark", ())) for group in analyzed(table, 2, **options).groups]


def chatter():
    vocabulary = [first + second + "ing" for first in "bcdfghklmn" for second in "aeiou"]
    return [" ".join(row) for row in np.random.default_rng(1).choice(vocabulary, (200, 8))]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["the Price was fair", "the delivery was late"], [{"price", "fair"}, {"delivery", "late"}]),
        (["価格とデザイン", "配送のキャンセル"], [{"価格", "デザイン"}, {"配送", "キャンセル"}]),
    ],
)
def test_each_group_gets_the_words_of_its_own(said, expected):
    assert words([f"{said[side]} {rest}" for side, rest in zip(SIDE, chatter(), strict=True)]) == expected


def test_words_that_chance_spreads_are_not_told():
    assert words(chatter()) == [set(), set()]


def test_a_dropped_column_tells_nothing():
    assert (
        words([f"{'secret ' * side}{rest}" for side, rest in zip(SIDE, chatter(), strict=True)], drop="remark")
        == [set()] * 2
    )
