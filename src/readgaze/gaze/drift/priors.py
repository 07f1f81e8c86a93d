"""What the model expects of readers and trackers. Heights are in line spacings, and widths in words."""

from typing import NamedTuple


class Priors(NamedTuple):
    """One kind of trial. The defaults describe an ordinary reader and an ordinary amount of drift."""

    # Chances of the reader's moves, per fixation.
    sweep: float = 0.45  # to the next line, from the very end of this one
    early_sweep: float = 0.007  # from anywhere else
    again: float = 0.035  # relative to a sweep: to the start of the same line,
    elsewhere: float = 0.04  # or of another
    restart: float = 0.003  # from anywhere to the start of this line
    back_sweep: float = 0.015  # from the start of a line to the end of the one above
    jump: float = 0.007  # to any other place
    resume: float = 0.16  # the same, after a look away or lost data
    look_away: float = 0.005
    leave: float = 0.12  # the same, near the end of the page or the trial

    # Readers mostly read the whole page, in order.
    fresh: float = 2.0  # a factor for a place that is still unread; the same in all regimes, or they cannot be compared
    skip: float = 0.25  # and for a move down past an unread line
    late_start: float = 0.03  # the chance of beginning below the first line
    unfinished: float = 0.03  # and of never reading the last

    # Standard deviations of the drift surface, at the edges of the text.
    offset: float = 0.33
    slope: float = 0.27
    bend: float = 0.13
    twist: float = 0.16  # the slope changes down the page
    stretch: float = 0.05  # per line

    # Standard deviations of the drift that the surface does not explain.
    wander: float = 0.14  # comes and goes
    wander_time: float = 0.04  # the share of it that fades with each fixation
    wander_distance: float = 0.03  # and with each word travelled
    creep: float = 0.025  # a lasting change with each fixation
    noise: float = 0.55  # of one fixation, relative to the trial's usual vertical step
    landing_noise: float = 0.008  # more of it per word travelled

    # Accidents, each with its standard deviation and its chance.
    far: float = 2.0  # the whole trial is off by a lot
    far_chance: float = 0.05
    glitch: float = 0.42  # one fixation is off
    glitch_chance: float = 0.08
    slip: float = 0.4  # all are off from here on
    slip_chance: float = 0.003
    lasting: float = 0.6  # the share of a slip's variance that never fades

    negligible: float = 3e-5  # an account this much less likely than the best is dropped


# The worse the tracker, the more the order of reading has to be trusted: nothing else is left to go by.
STEADY = Priors(
    again=0.07, restart=0.015, jump=0.05, skip=1.0, late_start=0.2, unfinished=0.2,
    offset=0.16, slope=0.11, bend=0.04, twist=0.05, stretch=0.012, wander=0.04, creep=0.003, noise=0.65,
    glitch=0.18, glitch_chance=0.04, slip_chance=0.001,
)  # fmt: skip
UNSTEADY = Priors(
    again=0.02, elsewhere=0.004, restart=0.0015, jump=0.006, skip=0.01, late_start=0.001, unfinished=0.007,
    offset=0.35, slope=0.3, bend=0.2, twist=0.35, stretch=0.08,
    wander=0.36, wander_time=0.05, wander_distance=0.12, creep=0.02, noise=0.33, slip_chance=0.0015,
)  # fmt: skip
REGIMES = (STEADY, Priors(), UNSTEADY)
