"""From the accounts of a whole trial to one line per fixation."""

from readgaze.arrays import Floats
from readgaze.gaze.drift.compiling import part
from readgaze.gaze.drift.workspace import AWAY, KINDS, LEVEL, Trial, Work, X, Y

NEAR = 0.8  # a stray fixation this close to a line may have been reading it
MARGIN = 2.0  # unless it is more words than this beside the text


@part
def _line_of(trial: Trial, at: int, account: int, work: Work) -> int:
    if work.state[at, account] % KINDS != AWAY:
        return int(work.state[at, account] // KINDS)
    nearest, least = len(trial.page), NEAR
    if abs(trial.path[at, X] - trial.centre) < trial.half_width + MARGIN:
        for line in range(len(trial.page)):
            distance = abs(trial.path[at, Y] - work.drift[at, account] - trial.page[line, LEVEL])
            if distance < least:
                nearest, least = line, distance
    return nearest


@part
def cast(trial: Trial, work: Work, share: float) -> None:
    """Trace the final weights back, so that each fixation's accounts vote in the light of the whole trial."""
    for at in range(len(trial.path) - 1, -1, -1):
        for account in range(work.kept[at]):
            line, vote = _line_of(trial, at, account, work), share * work.weight[at % 2, account]
            work.votes[at, line, 0] += vote
            work.votes[at, line, 1] += vote * work.drift[at, account]
        for other in range(work.kept[at - 1] if at else 0):
            chance = 0.0
            for account in range(work.kept[at]):
                chance += work.weight[at % 2, account] * work.origin[at, account, other]
            work.weight[1 - at % 2, other] = chance


@part
def discount(trial: Trial, votes: Floats, factor: float) -> None:
    for at in range(len(trial.path)):
        for line in range(len(trial.page) + 1):
            votes[at, line, 0] *= factor
            votes[at, line, 1] *= factor


@part
def count(trial: Trial, votes: Floats, result: Floats) -> None:
    """Write each fixation's line (from 1, or 0 off the text), its share of the votes, and the drift."""
    lines = len(trial.page)
    for at in range(len(trial.path)):
        best, total = 0, 0.0
        for line in range(lines + 1):
            total += votes[at, line, 0]
            if votes[at, line, 0] > votes[at, best, 0]:
                best = line
        result[at, 0] = best + 1 if best < lines else 0
        result[at, 1] = min(votes[at, best, 0] / total, 1.0)
        result[at, 2] = votes[at, best, 1] / votes[at, best, 0]
