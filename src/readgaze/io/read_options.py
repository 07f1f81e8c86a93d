"""The options by which a user overrides what is detected in a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from readgaze.io.decoding import validate_encoding
from readgaze.io.time_units import MS_PER_UNIT
from readgaze.messages import ReadgazeError, choose

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
DECIMAL_NAMES = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """One import reads several files, so each option applies only to the files that leave its question open."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheets: tuple[str, ...] = ()  # NAME or INPUT=NAME
    time_unit: str | None = None
    na_values: tuple[str, ...] = ()  # VALUE or COLUMN=VALUE


def parse_read_options(
    encoding: str | None,
    delimiter: str | None,
    decimal: str | None,
    sheets: Sequence[str],
    time_unit: str | None,
    na_values: Sequence[object],
) -> ReadOptions:
    """Validate the values of --encoding, --delimiter, --decimal, --sheet, --time-unit and --na-value."""
    delimiter = delimiter and DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if delimiter and (len(delimiter) > 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
        raise ReadgazeError(f"--delimiter takes one ASCII character, `tab` or `space`, not {delimiter!r}.")
    decimal = decimal and DECIMAL_NAMES.get(decimal.lower(), decimal)
    if decimal and decimal not in DECIMAL_NAMES.values():
        raise ReadgazeError(f"--decimal takes '.' or ',', not {decimal!r}.")
    if time_unit:
        time_unit = choose(time_unit.replace("µ", "u").replace("μ", "u"), list(MS_PER_UNIT), "--time-unit")
    return ReadOptions(
        validate_encoding(encoding), delimiter, decimal, tuple(map(str, sheets)), time_unit, tuple(map(str, na_values))
    )
