"""Refusing new rows whose percentages are written in another form than those of the fit."""

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.scale.transform import Feature
from kentron.tables import Column, Table
from kentron.text import quoted


def check_percentages(table: Table, column: Column, feature: Feature, centers: Floats | None) -> None:
    """12% is 12 in text and 0.12 in a sheet. Where only one side has the sign, the sizes must show them alike."""
    if {feature.unit, column.unit} != {"%", None}:
        return
    sizes = np.abs(column.values[np.abs(column.values) > 0])
    if not len(sizes):
        return
    fitted = np.nan if centers is None else np.abs(feature.unscaled(centers)).max()
    bare, signed = (sizes.max(), fitted) if feature.unit else (fitted, np.median(sizes))
    if not (10 * bare >= signed and (bare > 1 or signed <= 1)):
        here, there = ("0.12", "12%") if feature.unit else ("12%", "0.12")
        raise InputError(
            f"{table.source}, column {quoted(column.name)} seems to hold percentages in the form {here}, and the model "
            f"was made from {there} (a sheet stores 12% as 0.12). Write them as {there}, "
            "or make the model from a file of this kind."
        )
