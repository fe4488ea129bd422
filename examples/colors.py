"""Reduce a photograph to 16 colors: each pixel is a row of red, green and blue, and each center is a color.

python examples/colors.py [PHOTO] [--colors 16] [--output colors.png]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from kentron import KMeans


def reduce_colors(photo: Image.Image, count: int) -> Image.Image:
    """The photograph with a palette of `count` colors."""
    pixels = np.asarray(photo).reshape(-1, 3)  # Kentron reads the bytes as they are, without a copy in floats.
    model = KMeans(count, random_state=0).fit(pixels)
    reduced = Image.fromarray(model.labels_.astype(np.uint8).reshape(photo.height, photo.width))
    reduced.putpalette(model.cluster_centers_.round().astype(np.uint8).tobytes())
    return reduced


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Reduce a photograph to a few colors.")
    parser.add_argument("photo", nargs="?", type=Path, help="by default, a sample that comes with scikit-learn")
    parser.add_argument("--colors", type=int, default=16, help="from 1 to 256")
    parser.add_argument("--output", type=Path, default=Path("colors.png"), help="a new PNG or GIF file")
    options = parser.parse_args(arguments)
    if not 1 <= options.colors <= 256:
        parser.error(f"A palette holds from 1 to 256 colors, not {options.colors}.")
    if options.output.exists():
        parser.error(f"{options.output} exists. Remove it, or name another file with --output.")
    try:
        photo = Image.open(options.photo) if options.photo else Image.fromarray(load_sample_image("china.jpg"))
        reduced = reduce_colors(ImageOps.exif_transpose(photo).convert("RGB"), options.colors)
        reduced.save(options.output)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    palette = reduced.getpalette()
    for count, index in sorted(reduced.getcolors(), reverse=True):
        print(f"#{bytes(palette[3 * index : 3 * index + 3]).hex()}  {count / (reduced.width * reduced.height):6.1%}")
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
