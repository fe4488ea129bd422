import numpy as np

from tests.grouping.samples import analyzed
from tests.views.samples import crowded


def rules(table, k, **options):
    return [group.rule for group in analyzed(table, k, **options).groups]


def test_a_rule_has_round_limits_and_no_idle_condition():
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 2], [90, 60, 50])
    table = {"visits": np.where(kind == 2, rng.integers(0, 3, 200), rng.integers(19, 24, 200))}
    table["spend"] = np.where(kind == 0, 1000, 1400) + rng.uniform(-130, 130, 200)
    found = rules(table | {"noise": rng.normal(0, 1e-3, 200)}, 3, scale="range", emphasis="noise=0.01")
    assert [rule.text for rule in found[::2]] == ["spend under 1,200", "visits under 10"]
    assert sorted(found[1].text.split(" and ")) == ["spend over 1,200", "visits over 10"]
    assert {rule.phrase for rule in found} == {"covers 100%, lets in no others"}


def test_groups_in_the_middle_of_a_grid_get_their_boxes():
    found = rules(crowded(40)[["income", "balance"]].to_dict("list"), 40, scale="z")
    assert all((rule.coverage, rule.others) == (1, 0) for rule in found)


def test_ratings_and_durations_keep_their_own_words():
    side = np.arange(60) % 2
    answers = np.array(["Strongly disagree", "Disagree", "Agree", "Strongly agree"])[2 * side + np.arange(60) // 30]
    assert {rule.text for rule in rules({"fun": answers}, 2)} == {"fun is Disagree or lower", "fun is Agree or higher"}
    laps = [f"{1 + 2 * slow}:{second:02}" for second, slow in enumerate(side)]
    assert {rule.text for rule in rules({"lap time": laps}, 2)} <= {
        f"lap time {relation} {limit}" for relation in ("over", "under") for limit in ("2:20", "2:30", "2:40")
    }
