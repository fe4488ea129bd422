"""Finding the centers: `fit` is the one entry, and `steps` is its loop, watched."""

from kentron.search.plain import Fit, Progress, Settings, Step, fit, starting_centers, steps

__all__ = ["Fit", "Progress", "Settings", "Step", "fit", "starting_centers", "steps"]
