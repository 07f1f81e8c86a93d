"""The search for each trial's lines.

Each fixation extends every account of the trial in every plausible way. Accounts that arrive at the same state are
merged, and unlikely ones are dropped. This runs once per regime, and the regimes vote by how well they fit.
"""

import math

from readgaze.arrays import Floats, Ints
from readgaze.gaze.drift import accounts, moves, surface, votes
from readgaze.gaze.drift.compiling import kernel, part
from readgaze.gaze.drift.priors import Priors
from readgaze.gaze.drift.workspace import AWAY, BEAM, END, KINDS, LEVEL, START, Trial, Work

TEMPER = 0.5  # no regime is the truth, so their likelihoods overstate the case for one


@part
def _select(at: int, states: int, work: Work, priors: Priors) -> float:
    """Keep the likeliest states, best first. Returns the weight of the best."""
    best = 0.0
    for state in range(states):
        best = max(best, work.total[state])
    kept = 0
    for state in range(states):
        total = work.total[state]
        if total > best * priors.negligible and (kept < BEAM or total > work.total[work.state[at, BEAM - 1]]):
            kept = min(kept + 1, BEAM)
            place = kept - 1
            while place and work.total[work.state[at, place - 1]] < total:
                work.state[at, place] = work.state[at, place - 1]
                place -= 1
            work.state[at, place] = state
    work.kept[at] = kept
    return best


@part
def _advance(trial: Trial, at: int, work: Work, priors: Priors) -> float:
    """Take in one fixation. Returns the factor by which the weights were divided."""
    states = (len(trial.page) + 1) * KINDS
    unbegun, earlier, best = len(trial.page) * KINDS + AWAY, work.kept[at - 1] if at else 1, 0.0
    for account in range(earlier):
        best = accounts.extend(trial, at, account, work.state[at - 1, account] if at else unbegun, best, work, priors)
    best = _select(at, states, work, priors)
    for account in range(work.kept[at]):
        work.weight[at % 2, account] = work.total[work.state[at, account]] / best
        source = accounts.merge(at, account, earlier, work)
        accounts.observe(trial, at, account, at > 0 and work.state[at - 1, source] != unbegun, work, priors)
    for state in range(states):
        if work.total[state] > 0:
            work.total[state] = 0.0
            for account in range(earlier):
                work.offer[state, account] = 0.0
    return best


@part
def _follow(trial: Trial, work: Work, priors: Priors) -> float:
    """Follow a trial to its end, and leave weights that add up to 1. Returns the logarithm of its likelihood."""
    last, last_line = len(trial.path) - 1, len(trial.page) - 1
    surface.begin(work.belief[1, 0], priors)
    work.weight[1, 0] = 1.0
    for line in range(len(trial.page)):
        work.read[1, 0, line] = 0
    fit, total = 0.0, 0.0
    for at in range(len(trial.path)):
        fit += math.log(_advance(trial, at, work, priors))
    for account in range(work.kept[last]):
        finished = moves.is_read(trial.page, last_line, work.read[last % 2, account, last_line])
        work.weight[last % 2, account] *= 1 - priors.unfinished if finished else priors.unfinished
        total += work.weight[last % 2, account]
    for account in range(work.kept[last]):
        work.weight[last % 2, account] /= total
    return fit + math.log(total)


@part
def _extent(page: Floats) -> tuple[float, float, float]:
    """The centre, half width and height of the text."""
    start, end = page[0, START], page[0, END]
    for line in range(len(page)):
        start, end = min(start, page[line, START]), max(end, page[line, END])
    return (start + end) / 2, (end - start) / 2, page[-1, LEVEL]


@kernel
def search(
    paths: Floats, pages: Floats, spans: Ints, steps: Floats, regimes: tuple[Priors, ...], work: Work, result: Floats
) -> None:
    """Fill `result`. Per trial, `spans` has its range in `paths` and in `pages`, and `steps` one for each regime."""
    for at in range(len(spans)):
        rows, page, best = slice(spans[at, 0], spans[at, 1]), pages[spans[at, 2] : spans[at, 3]], -math.inf
        centre, half_width, height = _extent(page)
        for regime in range(len(regimes)):
            trial = Trial(paths[rows], page, steps[at, regime], centre, half_width, height)
            fit = _follow(trial, work, regimes[regime])
            if fit > best:  # the first discount is 0, which clears the votes of the trial before
                votes.discount(trial, work.votes, math.exp(TEMPER * (best - fit)))
                best = fit
            votes.cast(trial, work, math.exp(TEMPER * (fit - best)))
        votes.count(trial, work.votes, result[rows])
