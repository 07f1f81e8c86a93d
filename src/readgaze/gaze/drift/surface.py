"""A Kalman filter for the vertical drift: a smooth surface over the page, plus a part that wanders.

A belief is an array whose first rows are the covariance of the terms, and whose last row is their mean.
"""

from readgaze.arrays import Floats
from readgaze.gaze.drift.compiling import part
from readgaze.gaze.drift.priors import Priors

TERMS = 6
OFFSET, WANDER, SLOPE, BEND, STRETCH, TWIST = range(TERMS)
MEAN = TERMS


@part
def begin(belief: Floats, priors: Priors) -> None:
    for row in range(TERMS + 1):
        for term in range(TERMS):
            belief[row, term] = 0.0
    deviations = (priors.offset, priors.wander, priors.slope, priors.bend, priors.stretch, priors.twist)
    for term in range(TERMS):
        belief[term, term] = deviations[term] ** 2


@part
def age(belief: Floats, distance: float, priors: Priors) -> None:
    """Let one saccade of this many words pass."""
    kept = 1 / (1 + priors.wander_time + priors.wander_distance * distance)
    for term in range(TERMS):
        belief[WANDER, term] *= kept
        belief[term, WANDER] *= kept
    belief[MEAN, WANDER] *= kept
    belief[WANDER, WANDER] += (1 - kept**2) * priors.wander**2
    belief[OFFSET, OFFSET] += priors.creep**2


@part
def shake(belief: Floats, variance: float, lasting: float) -> None:
    """Allow for a sudden change, of which a share is `lasting` and the rest fades."""
    belief[OFFSET, OFFSET] += lasting * variance
    belief[WANDER, WANDER] += (1 - lasting) * variance


@part
def terms_at(across: float, level: float, height: float) -> tuple[float, ...]:
    """The weight of each term. `across` runs from -1 to 1, and `level` from 0 to `height`."""
    down = level - height / 2
    return 1.0, 1.0, across, 1.5 * across**2 - 0.5, down, across * down / max(height / 2, 4.0)


@part
def along(belief: Floats, row: int, terms: tuple[float, ...]) -> float:
    """With the row MEAN, the drift expected at a place. With another, that term's covariance with it."""
    total = 0.0
    for term in range(TERMS):
        total += belief[row, term] * terms[term]
    return total


@part
def _covariances(belief: Floats, terms: tuple[float, ...]) -> tuple[float, ...]:
    """Spelled out, because a tuple stays in registers and an array does not."""
    return (
        along(belief, OFFSET, terms),
        along(belief, WANDER, terms),
        along(belief, SLOPE, terms),
        along(belief, BEND, terms),
        along(belief, STRETCH, terms),
        along(belief, TWIST, terms),
    )


@part
def doubt(belief: Floats, terms: tuple[float, ...]) -> float:
    """The variance of the drift at a place."""
    total = 0.0
    for term in range(TERMS):
        total += along(belief, term, terms) * terms[term]
    return total


@part
def learn(belief: Floats, terms: tuple[float, ...], drift: float, noise: float) -> None:
    """Take in one observed drift, whose variance is `noise`."""
    gain, miss = _covariances(belief, terms), drift - along(belief, MEAN, terms)
    precision = 1 / (doubt(belief, terms) + noise)
    for row in range(TERMS):
        belief[MEAN, row] += gain[row] * precision * miss
        for term in range(TERMS):
            belief[row, term] -= gain[row] * precision * gain[term]
