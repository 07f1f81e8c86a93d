"""The tables of a study, their keys, and how they are saved and loaded."""

from readgaze.study.keys import BOX, PAGE, READING, RESPONSE_KEYS, TRIAL, WORD
from readgaze.study.responses import Responses, keys_of, level_name
from readgaze.study.study import Study, load_study

__all__ = [
    "BOX",
    "PAGE",
    "READING",
    "RESPONSE_KEYS",
    "TRIAL",
    "WORD",
    "Responses",
    "Study",
    "keys_of",
    "level_name",
    "load_study",
]
