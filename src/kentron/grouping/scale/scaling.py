"""Deciding each column's scale and weight, with a sentence for each step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.blanks import settle_blanks
from kentron.grouping.columns.lookup import find_column, find_columns
from kentron.grouping.columns.statistics import ColumnStatistics, Moments, statistics_of
from kentron.grouping.encoders import LARGEST_SCALED, Encoder, NumberEncoder
from kentron.grouping.options import PrepareOptions
from kentron.grouping.scale import evidence
from kentron.grouping.scale.transform import Preparation
from kentron.selection.samples import standing_for
from kentron.tables import Table
from kentron.text import flag, listed, quoted

_NAMED = 8


def scaled(
    table: Table, draft: Preparation, statistics: ColumnStatistics, options: PrepareOptions, notes: list[str]
) -> Preparation:
    """The draft with each number's scale decided. Each step is added to `notes`."""
    moments = statistics.columns
    numbers = {number.name: number for number in draft.numbers.values()}
    for name in numbers:
        _check_size(name, moments[name], options)
    asked = [column.name for column in find_columns(table, options.log, "--log")]
    numbers |= {
        name: replace(numbers[name], log=evidence.logarithm_for(moments[name])) for name in asked if name in numbers
    }
    sample = _sample(table, draft) if options.scaling == "auto" else {}
    ordered = {name: np.sort(values[~np.isnan(values)]) for name, values in sample.items()}
    numbers |= {name: evidence.tamed(numbers[name], values, moments[name]) for name, values in ordered.items()}
    if any(number.log or number.is_capped for number in numbers.values()):
        moments = statistics_of(table, _with(draft, numbers)).columns
    floors = {name: evidence.least_scale(values, moments[name]) for name, values in ordered.items()}
    numbers = {name: _in_unit(own, moments[name], floors.get(name, 0), options) for name, own in numbers.items()}
    alike = evidence.near_duplicates([numbers[name].encode([values])[:, 0] for name, values in sample.items()])
    twins = [[list(sample)[place] for place in places] for places in alike]
    numbers |= {name: replace(numbers[name], weight=1 / len(names)) for names in twins for name in names}
    rare = [name for name, floor in floors.items() if numbers[name].scale == floor]
    notes += _notes(list(numbers.values()), asked, rare, twins)
    return _emphasized(table, _with(draft, numbers), options, notes)


def closing_note(preparation: Preparation, options: PrepareOptions) -> list[str]:
    """How the columns count in the end. Under --scale auto that is known only once the groups are."""
    if preparation.metric == "cosine":
        has_columns = bool(preparation.numbers)
        return [
            "Rows count by their direction alone: columns are not scaled, and each row is brought to length 1."
        ] * has_columns
    if preparation.stretch:
        return [
            "How much each column counts was learned from the spread inside the groups, which parts them better than "
            "z-scores do (--scale z counts all alike)."
        ]
    if options.scaling == "none" or len(preparation.encoders) == 1 or not preparation.numbers:
        return []
    unit = "their ranges, from 0 to 1" if options.scaling == "range" else "z-scores"
    alike = ", so that each counts alike" if all(encoder.weight == 1 for encoder in preparation.encoders) else ""
    return [f"Columns are scaled to {unit}{alike} (--scale none keeps their units)."]


def _check_size(name: str, moments: Moments, options: PrepareOptions) -> None:
    largest = max(-moments.low, moments.high)
    if largest > (LARGEST_SCALED if options.scaling == "none" and not options.log else 1e300):
        raise InputError(f'Column "{name}" holds {largest:.3g}, too large to measure. Use {flag("--drop", [name])}.')


def _sample(table: Table, draft: Preparation) -> dict[str, Floats]:
    """The values of each column of numbers, on rows that stand for all."""
    columns, used = settle_blanks(draft.values_in(table), draft.blank)
    rows = standing_for(len(used), draft.weights_in(table, used), np.random.default_rng(0))
    return {number.name: columns[place][rows] for place, number in draft.numbers.items()}


def _with(draft: Preparation, numbers: dict[str, NumberEncoder]) -> Preparation:
    return replace(draft, encoders=tuple(numbers.get(encoder.name, encoder) for encoder in draft.encoders))


def _in_unit(number: NumberEncoder, moments: Moments, floor: float, options: PrepareOptions) -> NumberEncoder:
    if options.scaling == "none":
        _check_size(number.name, moments, replace(options, log=()))
        return number
    if options.scaling == "range":
        return replace(number, offset=moments.low, scale=moments.high - moments.low or 1.0)
    # Weights below 1 are shares, not counts.
    count = max(moments.count, moments.mass)
    return replace(
        number, offset=moments.mean, scale=max(moments.deviation * (count / (count - 1)) ** 0.5, floor) or 1.0
    )


def _notes(
    numbers: Sequence[NumberEncoder], asked: Sequence[str], rare: Sequence[str], twins: Sequence[Sequence[str]]
) -> list[str]:
    logged = [number.name for number in numbers if number.log]
    steps = {
        "On a log scale, as asked: {}.": [name for name in logged if name in asked],
        "On a log scale, as a few large values would pull the groups: {} (--scale z takes no logs).": [
            name for name in logged if name not in asked
        ],
        "Wild values are capped while rows are grouped, so that none claims a group: {} (--scale z leaves them).": [
            number.name for number in numbers if number.is_capped
        ],
        "Nearly always the same, and scaled down so that the exceptions claim no group: {} (--scale z does not).": rare,
    }
    notes = [sentence.format(quoted(names, _NAMED)) for sentence, names in steps.items() if names]
    if twins:
        sets = "; ".join(quoted(names, 4) for names in twins[:3]) + "; and more" * (len(twins) > 3)
        notes.append(f"Columns that say nearly the same count once: {sets} (--scale z counts each).")
    return notes


def _emphasized(table: Table, preparation: Preparation, options: PrepareOptions, notes: list[str]) -> Preparation:
    factors = {find_column(table, name, "--emphasis").name: factor for name, factor in options.factors().items()}
    if stray := [name for name in factors if name not in preparation.names]:
        raise InputError(
            f"--emphasis names {quoted(stray)}, which does not form the groups. Take it out of --emphasis."
        )
    if not factors:
        return preparation

    def emphasized(encoder: Encoder) -> Encoder:
        factor = next((factors[name] for name in encoder.columns if name in factors), 1)
        return replace(encoder, weight=encoder.weight * factor)

    told = listed([f"{quoted(name)} counts {factor:g} times" for name, factor in factors.items()], _NAMED)
    notes.append(f"As asked, {told}{', and no other weights are learned' if options.scaling == 'auto' else ''}.")
    return replace(preparation, encoders=tuple(map(emphasized, preparation.encoders)))
