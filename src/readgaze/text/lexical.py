"""Properties of a word that need no parser: length, frequency and closing punctuation."""

import math
import re
from unicodedata import normalize

import polars as pl

from readgaze.messages import Notes, ReadgazeError
from readgaze.text.typography import TEXT_REVISION, normalize_strings

ALPHANUMERIC = r"[\p{L}\p{N}]"
CLOSING_PUNCTUATION = r"""[.,;:!?…。，、؟،]["'”’“»«)\]]*$"""
# wordfreq would require a word segmenter for these, but the words are already segmented.
UNSEGMENTED = {"ja", "ko", "zh"}
MIN_ZIPF = 1.0  # of wordfreq's lists
# wordfreq gives a compound about the frequency of its rarest part. The more frequent that part is, the fewer of its
# occurrences are in the compound. benchmarks/annotation.py measures this in a corpus.
COMPOUND_SLOPE = 0.6
MAX_COMPOUND_ZIPF = 3.5
NON_YEAR_SHARE = 0.1  # of four-digit numbers, as in wordfreq

_SEPARATOR = re.compile(r"\w[^\w']+\w")
# Before -lo and -la, a Portuguese verb has a form that occurs nowhere else, so its frequency is that of the compound.
_BOUND_STEM = re.compile(r"[áêíô]-l[oa]s?\W*$", re.IGNORECASE)
_NUMBER = re.compile(r"\d[\d.,]*\d")
_FIXED_LAST_DIGIT = re.compile(r"\d(1st|2nd|3rd|0s)$")


def language_code(language: str | None, notes: Notes) -> str | None:
    """`EN` and `en-GB` are both `en`."""
    if language is None:
        notes.say("No --language given, so models will do without word frequency.")
        return None
    code = re.split("[-_]", language.strip().lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ReadgazeError(f"'{language}' is not a language code. Give one such as --language en, de or pt.")
    return code


def has_frequencies(language: str) -> bool:
    import wordfreq

    return language in wordfreq.available_languages()


def zipf_frequencies(words: list[str], language: str | None, revision: int = TEXT_REVISION) -> pl.Series:
    """Return the Zipf frequency of each of `words`: 0 if wordfreq does not list it, null if it lacks `language`."""
    if revision == 1 or not language or not has_frequencies(language):
        return look_up_frequencies(words, language)
    forms = [normalize("NFKC", word).replace("\u2044", "/") for word in normalize_strings(words)]
    listed = look_up_frequencies(forms, language)
    if language in UNSEGMENTED:
        return listed
    corrected = [
        zipf if form.isalpha() else _correct_frequency(form, zipf, language)
        for form, zipf in zip(forms, listed, strict=True)
    ]
    return pl.Series("zipf", corrected, pl.Float64)


def look_up_frequencies(words: list[str], language: str | None) -> pl.Series:
    """Return wordfreq's own values, in which a compound is about as frequent as its rarest part."""
    if not language or not has_frequencies(language):
        return pl.Series("zipf", [None] * len(words), pl.Float64)
    import wordfreq

    if language not in UNSEGMENTED:
        return pl.Series("zipf", [wordfreq.zipf_frequency(word, language) for word in words], pl.Float64)
    known = wordfreq.get_frequency_dict(language)
    values = [round(wordfreq.freq_to_zipf(known.get(re.sub(r"\W", "", word), 1e-9)), 9) for word in words]
    return pl.Series("zipf", values, pl.Float64)


def _correct_frequency(word: str, zipf: float, language: str) -> float:
    import wordfreq
    from wordfreq.tokens import lossy_tokenize

    tokens = lossy_tokenize(word, language)
    if any(_NUMBER.search(token) for token in tokens):
        parts = [max(wordfreq.zipf_frequency(token, language), _estimate_number(token, language)) for token in tokens]
        zipf = min(parts)
    # An elided article (l'homme) is split off too, but it has no separator: such a word counts as its noun.
    is_compound = len(tokens) > 1 and _SEPARATOR.search(word) and not (language == "pt" and _BOUND_STEM.search(word))
    if is_compound and zipf > MIN_ZIPF:
        zipf = min(MIN_ZIPF + COMPOUND_SLOPE * (zipf - MIN_ZIPF), MAX_COMPOUND_ZIPF)
    return round(zipf, 2)


def _estimate_number(token: str, language: str) -> float:
    """Return the Zipf frequency of a token with a number, or 0 for any other token.

    wordfreq lists only the pattern (00,000), and takes all digits after the first to be uniform, so that 10,000 is as
    rare as 13,579. Here each count of significant digits is equally likely, and the first digit follows Benford's law.
    """
    import wordfreq

    numbers = _NUMBER.findall(token)
    pattern_frequency = wordfreq.get_frequency_dict(language).get(re.sub(r"\d", "0", token))
    if len(numbers) != 1 or not pattern_frequency or re.match(r"0\d", numbers[0]):
        return 0.0
    digits = "".join(str(int(digit)) for digit in numbers[0] if digit.isdecimal())
    if not (significant := digits.strip("0")):
        return 0.0
    probability = math.log10(1 + 1 / int(significant[0])) / len(digits)
    if len(significant) > 1:
        probability /= 9 * 10 ** (len(significant) - 2)
    is_year_pattern = len(numbers[0]) == len(digits) == 4
    estimate = math.log10(pattern_frequency * probability * (NON_YEAR_SHARE if is_year_pattern else 1)) + 9
    if _FIXED_LAST_DIGIT.search(token):  # wordfreq divides the pattern among ten last digits, and the suffix allows one
        return max(estimate, wordfreq.zipf_frequency(token, language) + 1)
    return max(estimate, 0.0)


def lexical_properties(words: pl.DataFrame, language: str | None, revision: int = TEXT_REVISION) -> pl.DataFrame:
    """The words with `length` (letters and digits), `frequency` (Zipf) and `punctuation` (0 or 1)."""
    word, types = pl.col("word"), words["word"].drop_nulls().unique()
    zipf = zipf_frequencies(types.to_list(), language, revision)
    return words.with_columns(
        length=word.str.count_matches(ALPHANUMERIC).cast(pl.Float64),
        frequency=word.replace_strict(types, zipf, default=None, return_dtype=pl.Float64),
        punctuation=word.str.contains(CLOSING_PUNCTUATION).cast(pl.Float64),
    )
