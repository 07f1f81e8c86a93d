"""The names under which each role turns up in users' files."""

import re
from functools import lru_cache
from typing import NamedTuple


class Names(NamedTuple):
    tracker: str = ""  # Data Viewer's, best first
    common: str = ""  # safe to take when the file has just one of them
    hints: str = ""  # parts of a name that make a column worth suggesting


ROLES = {
    "reader": Names(
        "RECORDING_SESSION_LABEL",
        "reader_id participant participant_id participant_nr subject subject_id subject_nr subj subj_id pid",
        "subj sub sbj part ppt pupil student child person vp vpn proband pp user reader session recording name id",
    ),
    "session": Names(common="session_id session_nr"),
    "trial": Names("TRIAL_INDEX TRIAL_LABEL", "trial_id trial_nr trial_number", "trial"),
    "text": Names(
        common="text_id text_name text_nr passage passage_id story story_id stimulus stimulus_id",
        hints="text book stor passage stim paragraph article speech sentence item title image name trial",
    ),
    "page": Names(common="page_id page_nr page_no page_number screen_id screen_nr", hints="page screen"),
    "item": Names(common="item_id item_nr item_no item_number", hints="item"),
    "condition": Names(common="cond condition_id", hints="cond"),
    "duration": Names(
        "CURRENT_FIX_DURATION",
        "fixation_duration fix_duration fix_dur dur duration_ms fixation_duration_ms",
        "dur duration dauer time ms length",
    ),
    "start": Names("CURRENT_FIX_START", "onset start_time start_ms fixation_start fix_start"),
    "end": Names("CURRENT_FIX_END", "end_time end_ms fixation_end fix_end"),
    "order": Names("CURRENT_FIX_INDEX", "fixation_index fix_index fixation_number"),
    "x": Names("CURRENT_FIX_X", "fixation_x fix_x x_position x_pos x_px"),
    "y": Names("CURRENT_FIX_Y", "fixation_y fix_y y_position y_pos y_px"),
    "pupil": Names("CURRENT_FIX_PUPIL", "pupil_size"),
    "eye": Names("EYE_USED EYE_REPORTED", "eye_l/r"),
    "word_index": Names(
        "CURRENT_FIX_INTEREST_AREA_ID CURRENT_FIX_INTEREST_AREA_INDEX CURRENT_FIX_INTEREST_AREAS IA_ID",
        "word_id word_nr word_number word_position aoi_id area_id",
    ),
    "word": Names("CURRENT_FIX_INTEREST_AREA_LABEL IA_LABEL", "aoi_label area_label token", "word label"),
    "left": Names("IA_LEFT"),
    "top": Names("IA_TOP"),
    "right": Names("IA_RIGHT"),
    "bottom": Names("IA_BOTTOM"),
    "total_duration": Names("IA_DWELL_TIME"),
    "gaze_duration": Names("IA_FIRST_RUN_DWELL_TIME"),
    "first_fixation_duration": Names("IA_FIRST_FIXATION_DURATION"),
    "go_past_duration": Names("IA_REGRESSION_PATH_DURATION"),
    "fixation_count": Names("IA_FIXATION_COUNT"),
    "content": Names(hints="content sentence paragraph body passage text"),
    "question": Names(common="question_id question_nr question_no question_number", hints="quest"),
    "accuracy": Names(common="correct is_correct acc response_accuracy answer_correct"),
    "answer": Names(common="response selected_answer given_answer key_pressed", hints="answer resp"),
    "key": Names(common="correct_answer correct_response answer_key expected_answer", hints="correct key"),
    "fold": Names(hints="fold"),
    "role": Names(hints="role set split"),
}


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split_name(name: str) -> list[str]:
    """Return the lower-case words of a column name in snake case, camel case or plain text."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


_KNOWN = {plain(name) for role, names in ROLES.items() for name in f"{role} {names[0]} {names[1]}".split()}


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN


@lru_cache(maxsize=10_000)
def is_answer(name: str) -> bool:
    return any(plain(name) in map(plain, [role, *ROLES[role].common.split()]) for role in ("accuracy", "answer", "key"))
