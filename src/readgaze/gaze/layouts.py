"""The sets of interest areas that a study's pages were shown with, as far as fixations reveal them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from readgaze.study import PAGE
from readgaze.text.align import Match, align, are_words, letters
from readgaze.text.characters import align_characters, are_characters

Page = tuple[str, int]


@dataclass
class Layout:
    """Area ids with their labels. A page has several layouts if an id's label differs between trials."""

    labels: dict[int, str] = field(default_factory=dict)
    visits: list[int] = field(default_factory=list)  # the trials' rows
    by_character: bool = False

    @property
    def is_labelled(self) -> bool:
        return are_words(self.labels.values())

    def align(self, words: Sequence[str], offset: int = 0) -> dict[int, Match]:
        if self.by_character and not are_characters(words):
            return align_characters(self.areas(), words)
        return align(self.areas(), words, offset)

    def areas(self) -> list[tuple[int, str]]:
        return sorted(self.labels.items())

    def conflicts(self, labels: dict[int, str]) -> int:
        mine = self.labels
        return sum(bool(label and mine.get(at)) and letters(mine[at]) != letters(label) for at, label in labels.items())


@dataclass
class Aligned:
    """One layout with the words of its areas."""

    page: Page
    layout: Layout
    words: list[str | None]
    matches: dict[int, Match] = field(default_factory=dict)

    @property
    def is_stray(self) -> bool:
        """Whether the labels show that the screen held another text."""
        fitting = sum(match.kind != "renamed" for match in self.matches.values())
        labelled = sum(map(bool, self.layout.labels.values()))
        return self.layout.is_labelled and labelled > 3 and fitting < 0.4 * labelled


def find_layouts(rows: pl.DataFrame, trials: pl.DataFrame) -> dict[Page, list[Layout]]:
    """Each page's layouts, commonest first, from fixations with a `visit`, an `area` and its `label`."""
    keys = trials.select(PAGE).with_row_index("visit").with_columns(shown=pl.col("visit").min().over(PAGE))
    areas = rows.select("visit", "area", "label", keys["shown"].gather(rows["visit"])).lazy().drop_nulls("area")
    if "other_area" in rows.columns:  # a report does not label a fixation's second area
        others = rows.select("visit", area="other_area", label=pl.lit(None, pl.Categorical)).drop_nulls("area")
        areas = pl.concat([areas, others.with_columns(keys["shown"].gather(others["visit"])).lazy()])
    counted = areas.group_by("shown", "area", "label").len().collect(engine="streaming").cast({"label": pl.String})
    seen = counted.join(keys, left_on="shown", right_on="visit").select(*PAGE, "area", "label", "len")
    seen = seen.sort("len", "label", nulls_last=False)
    visited = keys.join(areas.select("visit").unique().collect(engine="streaming"), on="visit")
    visits = visited.group_by(PAGE).agg(pl.col("visit").sort()).sort(PAGE)
    layouts = {(text, page): [Layout(visits=rows)] for text, page, rows in visits.iter_rows()}
    mixed = set()
    for text, page, area, label, _ in seen.iter_rows():
        layout = layouts[text, page][0]
        if label and layout.conflicts({area: label}):
            mixed.add((text, page))
        layout.labels[area] = label or layout.labels.get(area, "")
    if mixed:
        of_mixed = keys.join(pl.DataFrame(list(mixed), schema=PAGE, orient="row"), on=PAGE, how="semi")
        layouts |= _by_trial(areas.join(of_mixed.lazy(), on="visit").cast({"label": pl.String}).collect())
    # A page with few fixations does not show by itself that its areas are characters.
    if are_characters(seen["label"].drop_nulls()):
        for layout in (layout for known in layouts.values() for layout in known):
            layout.by_character = are_characters([*layout.labels.values(), "a", "b"])
    return layouts


def _by_trial(areas: pl.DataFrame) -> dict[Page, list[Layout]]:
    layouts: dict[Page, list[Layout]] = defaultdict(list)
    trials = areas.group_by(*PAGE, "visit").agg("area", pl.col("label").fill_null("")).sort("visit")
    for text, page, visit, ids, names in trials.iter_rows():
        labels = dict(zip(ids, names, strict=True))
        known = layouts[text, page]
        layout = next((layout for layout in known[:20] if not layout.conflicts(labels)), Layout())
        if not layout.visits:
            known.append(layout)
        layout.labels |= {at: label for at, label in labels.items() if not layout.labels.get(at)}
        layout.visits.append(visit)
    return {page: sorted(known, key=lambda layout: -len(layout.visits)) for page, known in layouts.items()}
