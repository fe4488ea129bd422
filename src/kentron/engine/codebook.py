"""Centers that label one block of rows after another, and are made ready for a screen only once."""

from typing import Any

from kentron.arrays import Floats, Labels
from kentron.engine.frame import Frame
from kentron.engine.once import once
from kentron.engine.passes import Labeller, Progress
from kentron.engine.source import Source
from kentron.engine.vectors.layout import pad_columns

# A block that takes this many times the work of the first is another kind of rows, so the next starts anew.
_UNLIKE = 2.0


class Codebook:
    """The centers must not change. Threads may share a codebook, and a pickle of it holds only the centers."""

    def __init__(self, centers: Floats) -> None:
        self.centers = centers
        self._model: Labeller | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Codebook, (self.centers,)

    @once
    def padded(self) -> Floats:
        return pad_columns(self.centers)

    def label(self, source: Source, frame: Frame, threads: int, progress: Progress | None) -> Labels:
        labeller, model = Labeller(source, frame, threads, one_pass=True), self._model
        reused = model is not None and labeller.take_after(model)
        labels = labeller.label(self.padded, progress)
        if model is None or not reused:
            self._model = labeller
        elif labeller.work_per_row > _UNLIKE * model.work_per_row:
            self._model = None
        return labels
