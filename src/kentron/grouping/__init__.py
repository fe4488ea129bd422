"""From a typed table to explained groups, and the saved model."""

from kentron.grouping.analysis import Analysis, analyze, choose_for
from kentron.grouping.deciding import Prepared, prepare
from kentron.grouping.model import Model, Prediction
from kentron.grouping.model_file import read_model, write_model
from kentron.grouping.options import PlotOptions, PrepareOptions, SearchOptions
from kentron.grouping.preparation import Batch, Feature, Preparation

__all__ = [
    "Analysis",
    "Batch",
    "Feature",
    "Model",
    "PlotOptions",
    "Prediction",
    "Preparation",
    "PrepareOptions",
    "Prepared",
    "SearchOptions",
    "analyze",
    "choose_for",
    "prepare",
    "read_model",
    "write_model",
]
