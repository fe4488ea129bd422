"""From a typed table to explained groups, and the saved model.

`prepared.py` gives the `columns` their roles, each an encoder from `encoders` and all a `scale`. `analyze.py` chooses k
and fits, `explanation` describes the groups, and `model` puts later rows into them.
"""

from kentron.grouping.analyze import analyze, choose_for
from kentron.grouping.encoders import LARGEST_SCALED
from kentron.grouping.explanation.analysis import Analysis
from kentron.grouping.model.json_file import read_model, write_model
from kentron.grouping.model.model import Model, Prediction
from kentron.grouping.options import PlotOptions, PrepareOptions, SearchOptions
from kentron.grouping.prepared import Prepared, prepare

__all__ = [
    "LARGEST_SCALED",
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
