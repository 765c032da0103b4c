"""Draws concepts.png, beside this file: python docs/concepts.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fraudsel.plots.canvas import BLUE, GREY, INK, ORANGE, PALE, RED

# In days. Without label times, the maturity is the delay.
TRAIN, DELAY, SCORED, MATURITY, AS_OF = 20, 11, 8, 11, 85
FOLDS = [("validation 0", ORANGE), ("validation 1", ORANGE), ("test 0", BLUE), ("test 1", BLUE)]
CENTRED = {"ha": "center", "va": "center"}


def bar(ax, row, start, days, color, words="", ink=INK):
    ax.barh(row, days, 0.62, start, color=color)
    ax.text(start + days / 2, row, words, color=ink, **CENTRED)


def wait(ax, row, start, days, words):
    ax.annotate("", (start, row), (start + days, row), arrowprops={"arrowstyle": "<->", "color": INK})
    ax.text(start + days / 2, row - 0.12, words, ha="center", va="bottom")


def in_time_order(ax):
    mature = AS_OF - MATURITY
    # Validation ends a delay before the first test day, so that the choice could have been made by then.
    ends = [mature - 3 * SCORED - DELAY, mature - 2 * SCORED - DELAY, mature - SCORED, mature]
    for row, ((_, color), end) in enumerate(zip(FOLDS, ends, strict=True)):
        bar(ax, row, end - SCORED - DELAY - TRAIN, TRAIN, PALE, "train")
        wait(ax, row, end - SCORED - DELAY, DELAY, "delay")
        bar(ax, row, end - SCORED, SCORED, color, "choose" if color == ORANGE else "judge", "white")
    bar(ax, 4, mature - TRAIN, TRAIN, GREY, "train the model to use", "white")
    ax.axvspan(mature, AS_OF, color=RED, alpha=0.08, linewidth=0)
    wait(ax, 0, mature, MATURITY, "maturity")
    ax.text(mature + MATURITY / 2, 1.5, "labels are\nstill arriving:\nnot scored", color=RED, **CENTRED)
    ax.axvline(AS_OF, color=INK)
    ax.text(AS_OF, -0.9, "as-of", ha="center", va="bottom", fontweight="bold")
    ax.text(AS_OF + 1, 1.5, "not\nknown\nyet", color=GREY, va="center")
    ax.annotate("", (AS_OF + 8, 4), (AS_OF, 4), arrowprops={"arrowstyle": "->", "color": INK})
    ax.text(AS_OF + 4, 3.85, "in use", ha="center", va="bottom")
    ax.set_yticks(range(5), [*(name for name, _ in FOLDS), "final fit"])
    ax.set_ylim(4.6, -0.8)


def shuffled(ax):
    days = np.arange(0, AS_OF, 0.5)
    fold = np.random.default_rng(3).permutation(len(days)) % 5
    for row in range(2):
        ax.barh(row, 0.5, 0.62, days, color=np.where(fold == row, ORANGE, PALE))
    ax.set_yticks(range(2), ["fold 0", "fold 1"])
    ax.set_ylim(2.3, -0.6)
    words = "Scored rows (orange) lie among the training rows: the model has seen their future, so its score flatters."
    ax.text(0, 1.85, words, color=RED, va="center")
    ax.set_xlabel("time →", loc="right")


def main():
    figure = Figure((10.4, 5.8), layout="constrained")
    figure.get_layout_engine().set(hspace=0.08, w_pad=0.12, h_pad=0.1)
    above, below = figure.subplots(2, sharex=True, height_ratios=[5.4, 2.6])
    in_time_order(above)
    shuffled(below)
    titles = (
        "In time order: every model learns only what was known then",
        "Shuffled: the past and the future are mixed",
    )
    for ax, title in zip((above, below), titles, strict=True):
        ax.set_title(title, loc="left", fontweight="bold", pad=10)
        ax.set(xlim=(0, AS_OF + 8), xticks=[])
        ax.tick_params(left=False)
        ax.spines[["top", "left", "right"]].set_visible(False)
    figure.savefig(Path(__file__).with_suffix(".png"), dpi=120, metadata={"Software": None})


if __name__ == "__main__":
    main()
