"""What the parts of the search hand to each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from readgaze.arrays import Floats, Ints
from readgaze.gaze.drift.surface import TERMS

BEAM = 24  # the most accounts kept
KINDS = 4
PLAIN, GLITCH, SLIP, AWAY = range(KINDS)  # a state is line * KINDS + kind; while AWAY, the line is the one left
X, Y, LOST = range(3)  # the columns of a path: a row per fixation, and whether data is missing before it
LEVEL, START, END = range(3)  # the columns of a page: a row per line


class Trial(NamedTuple):
    """x is in words and grows in reading direction. y is in line spacings below the first line."""

    path: Floats
    page: Floats
    step: float  # the usual vertical part of a short saccade
    centre: float  # of the text
    half_width: float
    height: float


class Work(NamedTuple):
    """Room for one trial at a time. The line after the last stands for none: not begun, or off the text.

    An axis of 2 holds the even and the odd fixations, so this one and the one before.
    """

    kept: Ints  # [fixation]: the number of accounts
    state: Ints  # [fixation, account]
    drift: Floats  # [fixation, account]
    origin: NDArray[np.float32]  # [fixation, account, earlier account]: the share of its weight that came from there
    weight: Floats  # [2, account]
    last_x: Floats  # [2, account]: of the last fixation on the text
    belief: Floats  # [2, account, ...]
    read: Ints  # [2, account, line]: a bit for each stretch that was fixated
    offer: Floats  # [state, earlier account]
    total: Floats  # [state]
    votes: Floats  # [fixation, line, 2]: weight, and weight × drift


def room(fixations: int, lines: int) -> Work:
    return Work(
        kept=np.zeros(fixations, np.int64),
        state=np.zeros((fixations, BEAM), np.int64),
        drift=np.zeros((fixations, BEAM)),
        origin=np.zeros((fixations, BEAM, BEAM), np.float32),
        weight=np.zeros((2, BEAM)),
        last_x=np.zeros((2, BEAM)),
        belief=np.zeros((2, BEAM, TERMS + 1, TERMS)),
        read=np.zeros((2, BEAM, lines + 1), np.int64),
        offer=np.zeros(((lines + 1) * KINDS, BEAM)),
        total=np.zeros((lines + 1) * KINDS),
        votes=np.zeros((fixations, lines + 1, 2)),
    )
