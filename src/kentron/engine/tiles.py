"""Tiles: rows laid across the lanes, column by column, as float32 in the frame."""

from kentron.arrays import Labels, Singles
from kentron.engine.compiling import inlined
from kentron.engine.cpu import TILE
from kentron.engine.frame import Frame
from kentron.engine.lanes import element, load, prefetch, spread, store
from kentron.engine.layout import CACHE_LINE, padded
from kentron.engine.source import STRIP, Source, read_strip

_AHEAD = 2 * STRIP


def tile_size(n_columns: int) -> int:
    return padded(n_columns, 4) * TILE


@inlined
def load_tile(source: Source, frame: Frame, rows: Labels, first: int, fetched: int, tile: Singles) -> None:
    """Fill the tile with the rows listed from `first` on, and ask early for the next ones, up to `fetched`."""
    for lane in range(0, TILE, STRIP):
        strip = load(rows, first + lane, STRIP)
        ahead = range(first + lane + _AHEAD, min(first + lane + _AHEAD + STRIP, fetched))
        for column in range(0, source.n_columns, 4):
            if (column * source.item_size) & (CACHE_LINE - 1) == 0:
                for position in ahead:
                    start = source.address + element(rows, position) * source.row_stride
                    prefetch(
                        start + min(column * source.item_size + CACHE_LINE, source.n_columns * source.item_size) - 1
                    )
                    if column == 0:
                        prefetch(start)
            a, b, c, d = read_strip(source, strip, column, frame.origin, frame.single_origin, frame.scale)
            store(tile, column * TILE + lane, a)
            store(tile, (column + 1) * TILE + lane, b)
            store(tile, (column + 2) * TILE + lane, c)
            store(tile, (column + 3) * TILE + lane, d)


@inlined
def fill_last_tile(rows: Labels, count: int) -> None:
    """Repeat the last row listed, so that the list ends with a whole tile."""
    store(rows, count, spread(rows[max(count - 1, 0)], TILE))
