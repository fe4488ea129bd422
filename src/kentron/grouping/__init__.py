"""From a typed table to explained groups, and the saved model.

The folders follow the work: `preparation` picks and scales the columns, `fitting` finds the centers, `explanation`
describes their groups, and `model` puts later rows into them.
"""

from kentron.grouping.explanation.analysis import Analysis, analyze
from kentron.grouping.fitting.centers import choose_for
from kentron.grouping.model.json_file import read_model, write_model
from kentron.grouping.model.model import Model, Prediction
from kentron.grouping.options import PlotOptions, PrepareOptions, SearchOptions
from kentron.grouping.preparation.prepared import Prepared, prepare

__all__ = [
    "Analysis",
    "Model",
    "PlotOptions",
    "Prediction",
    "PrepareOptions",
    "Prepared",
    "SearchOptions",
    "analyze",
    "choose_for",
    "prepare",
    "read_model",
    "write_model",
]
