"""What UMass EyeTrack packs into its trial ids: `E2I14D0` is condition 2 of experimental item 14, first screen."""

import re

from readgaze.io.asc_trials import Trial

_ID = re.compile(r"([A-Z])(\d+)I(\d+)D(\d+)")


def add_design(trials: list[Trial]) -> None:
    """Give each trial its text, page, item and condition, and whether the item's questions were answered right."""
    named = [(trial, _ID.fullmatch(trial.variables.get("TRIALID", ""))) for trial in trials]
    ids = [(trial, match) for trial, match in named if match]
    shown: dict[tuple[str, str], str] = {}  # an item's text. Its question may have a condition of its own
    answers: dict[str, list[bool]] = {}
    for trial, match in ids:
        if trial.key is None:
            shown[match[1], match[3]] = match[0].rpartition("D")[0]
        kind, condition, item, screen = match.groups()
        text, prefix = shown.get((kind, item), match[0].rpartition("D")[0]), "" if kind == "E" else kind
        design = {"text": text, "page": str(int(screen) + 1), "item": prefix + item, "condition": prefix + condition}
        trial.variables = design | trial.variables
        if trial.key is not None and trial.pressed is not None:
            answers.setdefault(trial.variables["text"], []).append(trial.key == trial.pressed)
    for trial, _ in ids:
        if (right := answers.get(trial.variables["text"])) and (trial.onsets or trial.key is not None):
            trial.variables.setdefault("correct", f"{sum(right) / len(right):g}")
