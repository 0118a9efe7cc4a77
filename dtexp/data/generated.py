"""The classic data sets that are defined by a rule, and so need no file."""

from itertools import product

import numpy as np
import pandas as pd

from dtexp.data.dataset import Source

N_DRAWN = 1000
# The lit segments of each digit: top, upper left and right, middle, lower left and right, bottom.
DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


def led() -> Source:
    """Digits on a display whose segments each fail one time in ten (Breiman et al. 1984)."""
    rng = np.random.default_rng(0)
    digits = rng.integers(10, size=N_DRAWN)
    lit = np.array([list(each) for each in DIGITS.split()])[digits] == "1"
    table = pd.DataFrame(np.where(lit ^ (rng.random(lit.shape) < 0.1), "on", "off"))
    return Source(table.add_prefix("segment").assign(digit=digits), "digit")


def waveform() -> Source:
    """Random blends of two of three triangular waves, with noise (Breiman et al. 1984)."""
    rng = np.random.default_rng(0)
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[7], [15], [11]])), 0)
    labels, blend = rng.integers(3, size=N_DRAWN), rng.random((N_DRAWN, 1))
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[labels].T
    values = blend * waves[first] + (1 - blend) * waves[second] + rng.normal(size=(N_DRAWN, 21))
    return Source(pd.DataFrame(values.round(2)).add_prefix("x").assign(wave=labels), "wave")


def balance_scale() -> Source:
    """Which way a scale tips, for each weight and distance from 1 to 5 (Siegler 1976)."""
    names = ["left_weight", "left_distance", "right_weight", "right_distance"]
    cells = np.array(list(product(range(1, 6), repeat=4)), float)
    lead = cells[:, :2].prod(axis=1) - cells[:, 2:].prod(axis=1)
    tips = np.select([lead > 0, lead < 0], ["left", "right"], "balanced")
    return Source(pd.DataFrame(cells, columns=names).assign(tips=tips), "tips")


def monks() -> Source:
    """The third MONK's problem (Thrun et al. 1991): every robot, with 5 % of the classes wrong."""
    cells = np.array(list(product(*(range(1, count + 1) for count in (3, 3, 2, 3, 4, 2)))))
    _, a2, _, a4, a5, _ = cells.T
    holds = ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3))
    holds ^= np.random.default_rng(0).permutation(len(cells)) < 0.05 * len(cells)
    table = pd.DataFrame(cells.astype(str), columns=[f"a{at}" for at in range(1, 7)])
    return Source(table.assign(holds=np.where(holds, "yes", "no")), "holds", "yes")


def tic_tac_toe() -> Source:
    """Every last position of a game that x began, and whether x won (Aha 1991)."""

    def has_line(board: str, player: str) -> bool:
        return any(all(board[int(at)] == player for at in line) for line in LINES)

    boards, ends = {"b" * 9}, set[str]()
    for player in "xoxoxoxox":
        boards = {
            f"{own[:at]}{player}{own[at + 1 :]}"
            for own in boards
            for at in range(9)
            if own[at] == "b"
        }
        ends |= {own for own in boards if has_line(own, player) or "b" not in own}
        boards -= ends
    rows = [[*own, "yes" if has_line(own, "x") else "no"] for own in sorted(ends)]
    names = [
        f"{row}_{side}"
        for row, side in product(("top", "middle", "bottom"), ("left", "middle", "right"))
    ]
    return Source(pd.DataFrame(rows, columns=[*names, "x_wins"]), "x_wins", "yes")
