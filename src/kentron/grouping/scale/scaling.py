"""Deciding each column's scale."""

from collections.abc import Sequence

from kentron.errors import InputError
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import LARGEST_SCALED, Logarithm, NumberEncoder
from kentron.grouping.options import PrepareOptions
from kentron.tables import Column
from kentron.text import flag, quoted


def logarithm_for(moments: Moments) -> Logarithm:
    # Adding 1 to make room for zeros would flatten a column of small fractions, so those add their smallest step.
    shift = min(1.0, moments.least_positive) if moments.low == 0 else 0.0
    # The pass on the log scale refuses a negative value, and names its row.
    return Logarithm(shift, abs(moments.low))


def number_encoder(column: Column, moments: Moments, log: Logarithm | None, options: PrepareOptions) -> NumberEncoder:
    name, largest = column.name, max(-moments.low, moments.high)
    if largest > (1e300 if options.standardizes else LARGEST_SCALED):
        raise InputError(f'Column "{name}" holds {largest:.3g}, too large to measure. Use {flag("--drop", [name])}.')
    if not options.standardizes:
        return NumberEncoder(name, log=log, unit=column.unit)
    deviation = moments.deviation * (moments.count / (moments.count - 1)) ** 0.5
    return NumberEncoder(name, moments.mean, deviation or 1.0, log, column.unit)


def scale_notes(encoders: Sequence[NumberEncoder], options: PrepareOptions) -> list[str]:
    notes = []
    if logged := [encoder.name for encoder in encoders if encoder.log]:
        notes.append(f"On a log scale, so that their centers are geometric means: {quoted(logged, 12)}.")
    if options.standardizes and len(encoders) > 1:
        notes.append("Columns are scaled to z-scores, so that each counts alike (--scale none keeps their units).")
    if options.metric == "cosine":
        notes.append("Rows count by their direction alone: columns are not scaled, and each center has length 1.")
    return notes
