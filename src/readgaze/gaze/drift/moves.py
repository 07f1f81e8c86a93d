"""How likely a reader is to move from one place to another."""

from readgaze.arrays import Floats
from readgaze.gaze.drift.compiling import part
from readgaze.gaze.drift.priors import Priors
from readgaze.gaze.drift.workspace import AWAY, END, START, Trial, X, Y

STRETCH = 2.5  # words that count as read once one of them is fixated
LAST_BIT = 62


@part
def _bell(value: float, scale: float) -> float:
    """Student's density with three degrees of freedom. Readers do odd things, so all tails here are heavy."""
    return 0.3676 / scale / (1 + (value / scale) ** 2 / 3) ** 2


@part
def _fading(distance: float, scale: float) -> float:
    """1 up to a distance of 0, then falling. The area beyond 0 is `scale`."""
    return 1 / (1 + max(distance, 0.0) / (3 * scale)) ** 4


@part
def _landing(distance: float) -> float:
    """Where a saccade aimed at one end of a line lands. It often falls short."""
    return _fading(distance, 1.8) / 2.3


@part
def _within(page: Floats, line: int, x: float) -> float:
    return 0.02 + 0.98 * _fading(max(page[line, START] - x, x - page[line, END]), 0.7)


@part
def _length(page: Floats, line: int) -> float:
    return float(page[line, END] - page[line, START])


@part
def entering(page: Floats, line: int, x: float, priors: Priors) -> float:
    """The density of the first fixation on the text."""
    landing = 0.9 * _landing(x - page[line, START]) + 0.1 / (_length(page, line) + 1)
    return landing * _within(page, line, x) * (1.0 if line == 0 else priors.late_start / min(len(page), 2 * line))


@part
def moving(page: Floats, line: int, x: float, to_line: int, to_x: float, jump: float, priors: Priors) -> float:
    """The density of the next fixation on the text. With the chance `jump`, it may be anywhere."""
    sweep = priors.early_sweep + priors.sweep * _fading(page[line, END] - x - 0.5, 1.5)
    landing, down = _landing(to_x - page[to_line, START]), to_line - line
    anywhere = 0.4 / (_length(page, to_line) + 1) + 0.4 * _bell(to_x - x, 1.5) + 0.2 * landing
    density = jump * anywhere * (0.3 / max(down**2, 1) + 0.02)
    if down == 0:
        step = 0.78 * _bell(to_x - x - 1, 0.8) + 0.22 * _bell(to_x - x + 0.5, 1.0)
        density += (1 - sweep) * (1 - jump) * step + (priors.restart + priors.again * sweep) * landing
    elif down == 1:
        density += sweep * landing
    else:
        missed = 1 if to_line == 0 else max(-down, down - 1)
        density += priors.elsewhere * sweep * landing / missed**2
    if down == -1:
        density += priors.back_sweep * _fading(x - page[line, START] - 1, 1.5) * _landing(page[to_line, END] - to_x)
    return density * _within(page, to_line, to_x)


@part
def straying(trial: Trial, at: int, line: int, kind: int, priors: Priors) -> float:
    """The density of a fixation that is not reading. They come in clusters, and mostly before and after the text."""
    path = trial.path
    anywhere = 1 / ((2 * trial.half_width + 6) * (trial.height + 6))
    if at == 0:
        return 0.3 * anywhere
    if kind == AWAY:
        nearby = _bell(path[at, X] - path[at - 1, X], 0.5) * _bell(path[at, Y] - path[at - 1, Y], 0.2)
        return 0.3 * anywhere + 0.35 * nearby
    return anywhere * (priors.leave if line == len(trial.page) - 1 or len(path) - at < 8 else priors.look_away)


@part
def stretch_at(page: Floats, line: int, x: float) -> int:
    """The bit that stands for this part of a line."""
    inside = min(x - page[line, START], _length(page, line) - STRETCH / 2)
    return 1 << min(max(int(inside / STRETCH), 0), LAST_BIT)


@part
def is_read(page: Floats, line: int, stretches: int) -> bool:
    """Whether a line got more than a glance."""
    seen = 0
    while stretches:
        seen, stretches = seen + 1, stretches & (stretches - 1)
    return seen >= 0.4 * min(_length(page, line) / STRETCH, LAST_BIT)
