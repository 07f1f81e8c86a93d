"""The direction in which a text is read."""

import polars as pl

_RIGHT_TO_LEFT = r"[\p{Hebrew}\p{Arabic}\p{Syriac}\p{Thaana}\p{Nko}\p{Adlam}]"
_COLUMN_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Mongolian}]"
MAX_CENTRE_SHIFT = 0.25  # between consecutive boxes of one line or column, as a share of the box's size across it

_WIDTH, _HEIGHT = pl.col("right") - pl.col("left"), pl.col("bottom") - pl.col("top")
_STEP_X, _STEP_Y = ((pl.col(low) + pl.col(high)).diff() / 2 for low, high in (("left", "right"), ("top", "bottom")))
_CONTINUES_LINE = _STEP_Y.abs() <= MAX_CENTRE_SHIFT * _HEIGHT
_CONTINUES_COLUMN = (_STEP_X.abs() <= MAX_CENTRE_SHIFT * _WIDTH) & (_STEP_Y > 0) & ~_CONTINUES_LINE


def _is_mostly(pattern: str, column: str) -> pl.Expr:
    word = pl.col(column)
    return 2 * word.str.contains(pattern).sum() > word.str.contains(r"\p{L}").sum()


def right_to_left(column: str) -> pl.Expr:
    """Whether most of these words are in a script that is read from right to left."""
    return _is_mostly(_RIGHT_TO_LEFT, column)


def is_leftward() -> pl.Expr:
    """Aggregate one page's `word` and box columns to whether its script or its word order runs right to left."""
    return right_to_left("word") | (_STEP_X.sign().filter(_CONTINUES_LINE).sum() < 0)


def is_vertical() -> pl.Expr:
    """Aggregate one page's `word` and box columns, in reading order, to whether it is read in top-down columns."""
    is_stacked = _CONTINUES_COLUMN.sum() > _CONTINUES_LINE.sum()
    # A list of horizontal words, one per line, is stacked too. There the word's length sets the width, not the height.
    has_column_shape = (_HEIGHT.mean() > _WIDTH.mean()) | (_HEIGHT.std() > _WIDTH.std() + 1)
    has_equal_widths = _WIDTH.std() <= 0.1 * _WIDTH.mean()
    has_single_characters = pl.col("word").str.len_chars().median() <= 1
    has_column_script = _is_mostly(_COLUMN_SCRIPTS, "word") & (_WIDTH.mean() < 2 * _HEIGHT.mean())
    is_column = has_equal_widths & (has_column_shape | has_single_characters | has_column_script)
    return (is_stacked & is_column).fill_null(False)
