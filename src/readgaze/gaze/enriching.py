"""What the interest areas add to a list of words that lacks it: regions, and boxes."""

import polars as pl

from readgaze.gaze.layouts import Aligned, Layout, Page
from readgaze.gaze.units import given_regions
from readgaze.io.area_words import are_regions
from readgaze.messages import Notes
from readgaze.study import BOX, PAGE, WORD
from readgaze.text.align import Match, align, letters

BY_REGION = "use `measures --by region`. Without word boxes, the measures of such words are empty."


def areas_as_regions(words: pl.DataFrame, layouts: dict[Page, list[Layout]], notes: Notes) -> dict[Page, list[Match]]:
    """Each page's regions, if the area ids number those: they stop where the regions do, and name no words."""
    if (region := given_regions(words)) is None:
        return {}
    runs = words.with_columns(__run=region.rle_id()).group_by(*PAGE, "__run", maintain_order=True)
    spans: dict[Page, list[Match]] = {}
    for text, page, _, first, last in runs.agg(first=pl.min("word_index"), last=pl.max("word_index")).iter_rows():
        spans.setdefault((text, page), []).append(Match(first - 1, last - 1, "joined"))
    shown = [(layout, spans[page]) for page, known in layouts.items() for layout in known if page in spans]
    fit = all(1 <= min(layout.labels) <= max(layout.labels) <= len(own) for layout, own in shown)
    reach = sum(max(layout.labels) == len(own) <= own[-1].last for layout, own in shown)
    content = letters("".join(words["word"].drop_nulls().head(5_000)))
    labels = [letters(label) for layout, _ in shown[:20] if layout.is_labelled for label in layout.labels.values()]
    if not fit or 2 * reach <= len(shown) or 2 * sum(label in content for label in labels) > len(labels):
        return {}
    notes.warn(f"the area ids stop at the number of regions, so each was taken as a region: {BY_REGION}")
    return spans


def with_area_regions(words: pl.DataFrame, aligned: list[Aligned], notes: Notes) -> pl.DataFrame:
    """Where areas hold several words, each is a region. So is each stretch of words whose areas nobody fixated."""
    labels = pl.Series([label for one in aligned for label in one.layout.labels.values() if label], dtype=pl.String)
    joined = any(match.kind == "joined" for one in aligned for match in one.matches.values())
    if not joined or not are_regions(labels):
        return words
    notes.warn(f"the interest areas hold several words each: {BY_REGION}")
    if given_regions(words) is not None:
        return words
    starts: dict[tuple[str, int, int], int] = {}
    for one in reversed(aligned):
        lowest = min(one.matches, default=1) - (min((match.first for match in one.matches.values()), default=0) > 0)
        starts[*one.page, 1] = min(lowest, 1)
        for area, match in sorted(one.matches.items()):
            starts |= {(*one.page, match.first + 1): area, (*one.page, match.last + 2): area + 1}
    schema = {"text": pl.String, "page": pl.Int64, "word_index": pl.Int64, "region": pl.Int64}
    regions = pl.DataFrame([(*word, area) for word, area in starts.items()], schema=schema, orient="row")
    words = words.join(regions, on=WORD, how="left", maintain_order="left")
    return words.with_columns(pl.col("region").forward_fill().over(PAGE))


def with_boxes(words: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """The user's words with the boxes of the words `shown`, and with those on pages that they do not list."""
    pages = shown.partition_by(PAGE, as_dict=True)
    parts = []
    for page, listed in words.group_by(PAGE, maintain_order=True):
        theirs = pages.pop(page, None)
        parts.append(listed if theirs is None or listed["left"].count() else _boxed(listed, theirs))
    return pl.concat([*parts, *pages.values()], how="diagonal_relaxed").sort(WORD)


def _boxed(listed: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    matches = align(list(enumerate(shown["word"].fill_null(""), 1)), listed["word"].fill_null("").to_list())
    pairs = [(area - 1, match.first + 1) for area, match in matches.items()]
    boxes = shown.select(BOX)[[area for area, _ in pairs]].with_columns(
        word_index=pl.Series([at for _, at in pairs], dtype=pl.Int64)
    )
    on_first_line = boxes.filter(pl.col("top") < pl.col("bottom").first().over("word_index"))
    boxes = on_first_line.group_by("word_index").agg(pl.col("left", "top").min(), pl.col("right", "bottom").max())
    return listed.drop(BOX).join(boxes, on="word_index", how="left", maintain_order="left").select(listed.columns)
