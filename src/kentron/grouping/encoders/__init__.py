"""One file for each kind of column that can form groups. A new kind subclasses `Encoder` and is listed here."""

from kentron.grouping.encoders.encoder import LARGEST_SCALED, Encoder
from kentron.grouping.encoders.number import Logarithm, NumberEncoder

KINDS: dict[str, type[Encoder]] = {encoder.kind: encoder for encoder in (NumberEncoder,)}

__all__ = ["KINDS", "LARGEST_SCALED", "Encoder", "Logarithm", "NumberEncoder"]
