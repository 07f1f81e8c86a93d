"""Data Viewer's name for each column of the fixations and the word measures."""

FIXATION_NAMES = {name: f"CURRENT_FIX_{name.upper()}" for name in ("duration", "start", "end", "x", "y", "pupil")}
ORDINALS = ["first", "second", "third", "last"]
_OF_FIXATION = {"duration": "DURATION", "time": "TIME", "x": "X", "y": "Y", "run": "RUN"}
_OF_RUN = {
    "duration": "DWELL_TIME",
    "start": "START_TIME",
    "end": "END_TIME",
    "fixation_count": "FIXATION_COUNT",
    "fixation_share": "FIXATION_%",
    "landing_position": "LANDING_POSITION",
    "launch_site": "LAUNCH_SITE",
}
OF_SACCADE = {"amplitude": "AMPLITUDE", "angle": "ANGLE", "start": "START_TIME", "end": "END_TIME", "index": "INDEX"}
_USUAL_NAMES = {
    "first_run_duration": "gaze_duration",
    "second_run_duration": "second_pass_duration",
    "first_run_landing_position": "landing_position",
    "first_run_launch_site": "launch_site",
}


def nth_name(ordinal: str, event: str, quantity: str) -> str:
    """A measure such as `last_run_start`, or the name that the field has for it."""
    name = f"{ordinal}_{event}_{quantity}"
    return _USUAL_NAMES.get(name, name)


MEASURE_NAMES = {
    **{
        nth_name(ordinal, event, quantity): f"IA_{ordinal}_{event}_{theirs}".upper()
        for event, quantities in (("fixation", _OF_FIXATION), ("run", _OF_RUN), ("saccade", OF_SACCADE))
        for ordinal in (("first", "last") if event == "saccade" else ORDINALS)
        for quantity, theirs in quantities.items()
        if (ordinal, quantity) != ("first", "run")
    },
    "go_past_duration": "IA_REGRESSION_PATH_DURATION",
    "selective_go_past_duration": "IA_SELECTIVE_REGRESSION_PATH_DURATION",
    "total_duration": "IA_DWELL_TIME",
    "total_duration_share": "IA_DWELL_TIME_%",
    "fixation_count": "IA_FIXATION_COUNT",
    "fixation_share": "IA_FIXATION_%",
    "run_count": "IA_RUN_COUNT",
    "first_pass_skip": "IA_SKIP",
    "regression_in": "IA_REGRESSION_IN",
    "regression_in_count": "IA_REGRESSION_IN_COUNT",
    "regression_out": "IA_REGRESSION_OUT",
    "regression_out_count": "IA_REGRESSION_OUT_COUNT",
    "regression_out_full": "IA_REGRESSION_OUT_FULL",
    "regression_out_full_count": "IA_REGRESSION_OUT_FULL_COUNT",
    "first_fixation_index": "IA_FIRST_FIXATION_INDEX",
    "first_fixation_run_index": "IA_FIRST_FIXATION_RUN_INDEX",
    "first_fixation_progressive": "IA_FIRST_FIX_PROGRESSIVE",
    "visited_before_count": "IA_FIRST_FIXATION_VISITED_IA_COUNT",
    "launch_index": "IA_FIRST_FIXATION_PREVIOUS_FIX_IA",
    "in_sequence": "IA_LEGAL",
    "in_direct_sequence": "IA_LEGAL_IMMEDIATE",
    "spillover_duration": "IA_SPILLOVER",
    "mean_pupil": "IA_AVERAGE_FIX_PUPIL_SIZE",
    "min_pupil": "IA_MIN_FIX_PUPIL_SIZE",
    "max_pupil": "IA_MAX_FIX_PUPIL_SIZE",
    "area": "IA_AREA",
    "trial_duration": "TRIAL_DWELL_TIME",
    "trial_fixation_count": "TRIAL_FIXATION_COUNT",
    "trial_word_count": "TRIAL_IA_COUNT",
    "trial_fixated_count": "TRIAL_TOTAL_VISITED_IA_COUNT",
}
