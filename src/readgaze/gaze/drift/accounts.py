"""One account of a trial: the line of each fixation so far, the drift that this implies, and what has been read."""

import math

from readgaze.gaze.drift import moves, surface
from readgaze.gaze.drift.compiling import part
from readgaze.gaze.drift.priors import Priors
from readgaze.gaze.drift.workspace import AWAY, GLITCH, KINDS, LEVEL, LOST, SLIP, Trial, Work, X, Y


@part
def _terms(trial: Trial, x: float, level: float) -> tuple[float, ...]:
    """Beyond the text, the surface is as at its edge."""
    across = min(max((x - trial.centre) / trial.half_width, -1.1), 1.1)
    return surface.terms_at(across, min(max(level, 0.0), trial.height), trial.height)


@part
def _noise(trial: Trial, at: int, priors: Priors) -> float:
    """The variance of a plain fixation around its line and the drift."""
    travelled = min(abs(trial.path[at, X] - trial.path[max(at - 1, 0), X]), 2 * trial.half_width)
    return float((priors.noise * trial.step) ** 2 + (priors.landing_noise * travelled) ** 2)


@part
def _accident(kind: int, begun: bool, priors: Priors) -> float:
    """The variance that this kind of fixation adds. A slip before reading has begun moves the whole trial."""
    if kind == SLIP:
        return (priors.slip if begun else priors.far) ** 2
    return priors.glitch**2 if kind == GLITCH else 0.0


@part
def _move(trial: Trial, at: int, account: int, state: int, to_line: int, work: Work, priors: Priors) -> float:
    """The density of this fixation's x and line, given what the account has read."""
    page, x, old, line = trial.page, trial.path[at, X], 1 - at % 2, state // KINDS
    lost = trial.path[at, LOST] > 0
    if line == len(page):
        density = moves.entering(page, to_line, x, priors)
    else:
        jump = priors.resume if lost or state % KINDS == AWAY else priors.jump
        density = moves.moving(page, line, work.last_x[old, account], to_line, x, jump, priors)
    if to_line > line and not lost and not moves.is_read(page, to_line - 1, work.read[old, account, to_line - 1]):
        density *= priors.skip
    return density if work.read[old, account, to_line] & moves.stretch_at(page, to_line, x) else density * priors.fresh


@part
def extend(trial: Trial, at: int, account: int, state: int, best: float, work: Work, priors: Priors) -> float:
    """Make an offer to every state that this account could reach next. Returns the `best` offer so far."""
    page, x, y = trial.page, trial.path[at, X], trial.path[at, Y]
    line, weight, belief = state // KINDS, work.weight[1 - at % 2, account], work.belief[1 - at % 2, account]
    begun = line < len(page)
    straying = weight * moves.straying(trial, at, line, state % KINDS, priors)
    work.offer[line * KINDS + AWAY, account] = straying
    work.total[line * KINDS + AWAY] += straying
    if begun:
        surface.age(belief, abs(x - trial.path[at - 1, X]), priors)
    slip = priors.slip_chance * (5.0 if trial.path[at, LOST] else 1.0) if begun else priors.far_chance
    chances, noise = (1 - priors.glitch_chance - slip, priors.glitch_chance, slip), _noise(trial, at, priors)
    level = y - surface.along(belief, surface.MEAN, _terms(trial, x, y))
    for to_line in range(len(page)):
        if begun and abs(level - page[to_line, LEVEL]) > 1.4 + 2.5 * trial.step:
            continue
        move = weight * _move(trial, at, account, state, to_line, work, priors)
        if move < best * priors.negligible / 2:
            continue
        terms = _terms(trial, x, page[to_line, LEVEL])
        miss = y - page[to_line, LEVEL] - surface.along(belief, surface.MEAN, terms)
        doubt = surface.doubt(belief, terms) + noise
        for kind in range(AWAY):
            variance = doubt + _accident(kind, begun, priors)
            if miss**2 < 30 * variance and move * chances[kind] > best * priors.negligible / 2:
                offer = move * chances[kind] * math.exp(-0.5 * miss**2 / variance) / math.sqrt(math.tau * variance)
                work.offer[to_line * KINDS + kind, account] = offer
                work.total[to_line * KINDS + kind] += offer
                best = max(best, offer)
    return best


@part
def merge(at: int, account: int, earlier: int, work: Work) -> int:
    """Note where an account's weight came from, and let it take over from its likeliest source, which is returned."""
    state, new, old, source = work.state[at, account], at % 2, 1 - at % 2, 0
    for other in range(earlier):
        work.origin[at, account, other] = work.offer[state, other] / work.total[state]
        if work.offer[state, other] > work.offer[state, source]:
            source = other
    for row in range(surface.TERMS + 1):
        for term in range(surface.TERMS):
            work.belief[new, account, row, term] = work.belief[old, source, row, term]
    for line in range(work.read.shape[2]):
        work.read[new, account, line] = work.read[old, source, line]
    work.last_x[new, account] = work.last_x[old, source]
    return source


@part
def observe(trial: Trial, at: int, account: int, begun: bool, work: Work, priors: Priors) -> None:
    """Bring an account's drift and what it has read up to date."""
    x, y, new = trial.path[at, X], trial.path[at, Y], at % 2
    line, kind = work.state[at, account] // KINDS, work.state[at, account] % KINDS
    belief = work.belief[new, account]
    terms = _terms(trial, x, y if kind == AWAY else trial.page[line, LEVEL])
    if kind != AWAY:
        noise, accident = _noise(trial, at, priors), _accident(kind, begun, priors)
        if kind == SLIP:
            surface.shake(belief, accident, priors.lasting if begun else 1.0)
        else:
            noise += accident
        surface.learn(belief, terms, y - trial.page[line, LEVEL], noise)
        work.read[new, account, line] |= moves.stretch_at(trial.page, line, x)
        work.last_x[new, account] = x
    work.drift[at, account] = surface.along(belief, surface.MEAN, terms)
