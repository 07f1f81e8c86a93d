"""Telling the user what was made of their ASC files, and stopping where that is unclear."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import polars as pl

from readgaze.io.asc import PER_FILE, Lines, format_location
from readgaze.io.asc_segments import PERIOD, Segments
from readgaze.io.asc_trials import ABORTED, LOST_MESSAGES, Trial
from readgaze.io.tables import SEGMENT
from readgaze.messages import Notes, ReadgazeError, count, listing, shorten
from readgaze.study.keys import QUESTION

RECORDING = "recording"


def _usual(trials: list[Trial], messages: Iterable[Iterable[str]]) -> list[str]:
    """The messages that half of the trials have, in the order in which they come."""
    seen = Counter(text for own in messages for text in dict.fromkeys(own) if not text.startswith("!V "))
    return [text for text, times in seen.items() if 2 * times >= len(trials)]


def tell_periods(segments: Segments, recorded: int, kept: int, name: str, notes: Notes) -> None:
    trials = [trial for trial in segments.trials if trial.onsets]
    usual = listing(_usual(trials, ((text for _, text in trial.messages) for trial in trials)), 15) or "none"
    if not kept:
        raise ReadgazeError(
            f"{name}: no fixation lies between --start-message and --end-message. Messages of most trials: {usual}."
        )
    if all(period.question for trial in trials for period in trial.periods):
        raise ReadgazeError(
            f"{name}: every screen is marked as a question, by {listing(segments.questions, 3)}. Name the message at "
            f"which the text appears with --start-message. Messages of most trials: {usual}."
        )
    if segments.bounds:
        notes.say(f"  dropped {count(max(recorded - kept, 0), 'fixation')} outside the reading periods")
    else:
        notes.say(f"  every fixation is kept. --start-message and --end-message can bound the reading by: {usual}")
    if unrecorded := sum("TRIALID" in trial.variables and not trial.onsets for trial in segments.trials):
        notes.say(f"  left out {count(unrecorded, 'trial')} with no fixations")
    if segments.questions:
        notes.say(
            f"  {count(segments.questions.total(), 'question screen')}, marked by {listing(segments.questions, 3)}, "
            f"became trials with {QUESTION} 1, which no model uses"
        )
    elif any(row[PERIOD] > 1 for row in segments.rows):
        notes.say(f"  trials that show several screens were divided. `{PERIOD}` numbers the screens")
    if segments.unbounded:
        notes.warn(
            f"dropped {count(len(segments.unbounded), 'trial')} without both bounds: {listing(segments.unbounded)}."
        )
    if segments.missing:
        notes.warn(
            f"{count(len(set(segments.missing)), 'interest-area file')} could not be found, such as "
            f"{segments.missing[0]}. Put them there, or name their folder with --words."
        )


def warn_of_lost_messages(trials: list[Trial], lines: Lines, notes: Notes) -> None:
    if affected := [trial for trial in trials if trial.losses]:
        locations = (
            format_location(lines.paths, min(trial.losses))
            + (f" (TRIALID {trial.variables['TRIALID']})" if "TRIALID" in trial.variables else "")
            for trial in affected[:3]
        )
        lost_count = sum(sum(trial.losses.values()) for trial in affected)
        notes.warn(
            f"the tracker lost {count(lost_count, 'message')}, so words or trial variables may be missing. See "
            f"{'; '.join(locations)}. The trials have the count in {LOST_MESSAGES}, and `check` flags them."
        )


def tell_trials(trials: pl.DataFrame, filtered: set[str], notes: Notes) -> None:
    """`filtered` are the columns of --where."""
    if ABORTED in trials.columns and ABORTED not in filtered and (aborted := trials[ABORTED].count()):
        notes.warn(f"the recording marks {count(aborted, 'trial')} as aborted. --where '{ABORTED}!=1' drops those.")


def check_parts(parts: pl.DataFrame, has_answers: bool, filtered: set[str], notes: Notes) -> None:
    """`parts` has each fixation's SEGMENT and RECORDING. A second recording may be of a question with no message."""
    several = parts.filter(pl.col(RECORDING) > 1)[SEGMENT].n_unique()
    if not several or RECORDING in filtered:
        return
    problem = f"{count(several, 'trial')} had more than one recording"
    remedy = f"If the later ones show a question, add --where {RECORDING}=1."
    if has_answers:
        raise ReadgazeError(
            f"{problem}, and there are answers. {remedy} If all are reading, add --where '{RECORDING}=*'."
        )
    notes.warn(f"{problem}, and all were taken as reading. {remedy}")


def refuse_unexplained_screens(trials: pl.DataFrame, words: dict[str, pl.DataFrame], needs_areas: bool) -> None:
    """Under one text id, a trial's other screens would pass for the text.

    With `needs_areas`, a screen counts only if it has words.
    """
    examples = {}
    for segment, period in trials.select(SEGMENT, PERIOD).iter_rows():
        if segment in words and period not in examples:
            examples[period] = shorten(" ".join(words[segment]["word"].drop_nulls().head(8)), 40)
    if not needs_areas:
        examples = dict.fromkeys(trials[PERIOD].unique().sort(), "") | examples
    if len(examples) > 1:
        raise ReadgazeError(
            f"Trials show several screens, such as {listing((f'{at}: “{text}”' for at, text in examples.items()), 4)}. "
            f"If they are pages, add --column page={PERIOD}. If only one is the text, add --where {PERIOD}=NUMBER, "
            "or name its --start-message and --end-message."
        )


def warn_of_copies(lines: Lines, notes: Notes) -> None:
    fixations = lines.events.group_by(file=pl.col("line") // PER_FILE, maintain_order=True)
    same = defaultdict(list)
    for file, content in fixations.agg(pl.struct("start", "x", "y").hash().sum()).iter_rows():
        same[content].append(lines.paths[file].name)
    for names in [names for names in same.values() if len(names) > 1][:3]:
        notes.warn(f"{listing(names, 5)} hold the very same fixations, and count as different readers.")
