"""Finding the centers: `fit` is the one entry, and `steps` is its loop, watched."""

from kentron.search.fitting import Fit, fit
from kentron.search.lloyd import Step, steps
from kentron.search.plan import starting_centers
from kentron.search.settings import Progress, Settings

__all__ = ["Fit", "Progress", "Settings", "Step", "fit", "starting_centers", "steps"]
