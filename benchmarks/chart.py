"""Draws the results of `benchmarks.speed --json FILE`. Run: python -m benchmarks.chart FILE docs/pictures/speed.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed import fastest_peer


def main(source: str, picture: str) -> None:
    results = sorted(json.loads(Path(source).read_text(encoding="utf-8")), key=lambda result: fastest_peer(result)[1])
    peers, ratios = zip(*map(fastest_peer, results), strict=True)
    figure = Figure((9, 1 + 0.21 * len(results)), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh([f"{result['shape']}, k={result['k']:,}" for result in results], ratios, color="#1f6bc0")
    ax.bar_label(bars, [f"{ratio:.1f}x  {peer}" for peer, ratio in zip(peers, ratios, strict=True)], padding=3, size=8)
    ax.axvline(1, color="white", linewidth=1)
    ax.set(xlabel="Speed against the fastest peer, 20 iterations from one start", xlim=(0, 1.3 * max(ratios)))
    ax.margins(y=0.01)
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
