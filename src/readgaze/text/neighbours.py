"""The commoner word that a word is most easily misread as."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from readgaze.text.lexical import has_frequencies

COMMON_WORDS = 5_000  # their letters are the language's alphabet


@cache
def _lexicon(language: str) -> tuple[dict[str, float], list[str]]:
    import wordfreq

    known = wordfreq.get_frequency_dict(language)
    return known, sorted(filter(str.isalpha, set("".join(islice(known, COMMON_WORDS)))))


def _misreadings(word: str, alphabet: list[str]) -> Iterator[str]:
    for at in range(len(word)):
        yield from (word[:at] + letter + word[at + 1 :] for letter in alphabet)
        yield word[:at] + word[at : at + 2][::-1] + word[at + 2 :]


def neighbour(word: str, language: str | None) -> str | None:
    """The most frequent word with one letter replaced or two adjacent ones swapped, if it is more frequent."""
    if not language or not has_frequencies(language):
        return None
    word, (known, alphabet) = word.casefold(), _lexicon(language)
    best = max(_misreadings(word, alphabet), key=lambda other: known.get(other, 0), default=word)
    return best if known.get(best, 0) > known.get(word, 0) else None
