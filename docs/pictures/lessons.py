"""Draw the pictures of the two lessons.

python -m docs.pictures.lessons FOLDER, where FOLDER holds cakes.csv and scherzer_2019.csv.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import kentron

HERE = Path(__file__).parent
MOVEMENT = {"x": "pfx_x", "y": "pfx_z"}


def save(name, inches, *drawings):
    figure = Figure(inches, layout="constrained")
    for ax, draw in zip(figure.subplots(1, len(drawings), squeeze=False)[0], drawings, strict=True):
        draw(ax)
    figure.savefig(HERE / f"{name}.png", dpi=100)


def cakes(path):
    five = kentron.cluster(path, 5, k_max=15)
    save("cakes-elbow", (6.4, 3.8), five.plot_elbow)
    save("cakes-groups", (7.4, 5.6), five.plot)


def pitches(path):
    four, five = (kentron.cluster(path, k, k_max=8, **MOVEMENT) for k in (4, 5))
    save("pitches-speed", (6.4, 4.4), lambda ax: five.plot(ax, color="start_speed"))
    save(
        "pitches-groups",
        (10, 5.4),
        lambda ax: four.plot(ax).set_title("k = 4"),
        lambda ax: five.plot(ax).set_title("k = 5"),
    )
    save("pitches-elbow", (6.4, 3.8), five.plot_elbow)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    cakes(folder / "cakes.csv")
    pitches(folder / "scherzer_2019.csv")
