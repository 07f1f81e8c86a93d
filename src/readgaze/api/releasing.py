"""`corpus`: a study and its norms as the files of a published corpus."""

import re
from collections.abc import Sequence

import polars as pl

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.cloze import stored
from readgaze.cloze.corpus import READER, eye_tracking, join_study_column, list_study_columns, response_annotation
from readgaze.cloze.dictionary import dictionary
from readgaze.cloze.norms import Norms
from readgaze.cloze.privacy import is_public_column, pseudonymize_ids
from readgaze.files import PathLike, as_path, check_folder, paths_among, writing_folder
from readgaze.io.tables import Source
from readgaze.io.writing import write_table
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.study import Study

KINDS = ["Predictability_Norms", "Eyetracking_Data", "Response_Annotation", "Cloze_FULL", "Data_Dictionary"]


def corpus(
    study: Study | PathLike,
    *,
    norms: Norms | Source,
    name: str = "Corpus",
    include_column: str | Sequence[str] | None = None,
    replace_ids: bool | None = None,
    output: PathLike | None = None,
) -> dict[str, pl.DataFrame]:
    """The four release files of RastrOS and a data dictionary, by the ends of their names, which start with `name`.

    `norms` is what `cloze_norms` returned, or the file that it wrote, with its other files beside it.
    Only the columns that readgaze computes are published, and those that `include_column` names. `replace_ids` numbers
    the readers and participants; by default that is done if their ids are worker ids, Prolific ids or the like.
    """
    notes, data = Notes(), opened(study)
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise ReadgazeError(f"--name {name} cannot start a file's name. Use letters, digits, - and _.")
    files = {kind: f"{name}_{kind}.tsv" for kind in KINDS}
    inputs = [*inputs_of(data, study), *paths_among([norms])]
    if output is not None:
        check_folder(as_path(output), files["Data_Dictionary"], files.values(), inputs)
    eye_data, responses, full = _build_public_tables(
        data, _tables(norms, notes), several(include_column), replace_ids, notes
    )
    made = [responses, eye_data, None if full is None else response_annotation(full), full]
    tables = {kind: table for kind, table in zip(KINDS, made, strict=False) if table is not None}
    tables["Data_Dictionary"] = dictionary(tables, files)
    if output is not None:
        with writing_folder(as_path(output), files["Data_Dictionary"], inputs) as folder:
            for kind, table in tables.items():
                write_table(table, folder / files[kind], typed_by_others=table is full)
                notes.say(f"  {files[kind]}: {count(table.height, 'row')}")
    return tables


def _build_public_tables(
    study: Study, norms: dict[str, pl.DataFrame], requested_columns: list[str], replace_ids: bool | None, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame | None, pl.DataFrame | None]:
    """Return the eye-tracking data, the responses and the answers, without the columns and ids that are withheld."""
    private = {kind: [c for c in table.columns if not is_public_column(c, kind)] for kind, table in norms.items()}
    study_columns = list_study_columns(study)
    optional = list(dict.fromkeys([*(name for names in private.values() for name in names), *study_columns]))
    included = [choose(name, optional, "column for --include-column") for name in requested_columns]
    public = {kind: table.drop(set(private[kind]) - set(included)) for kind, table in norms.items()}

    eye_data = eye_tracking(study, public["words"], notes)
    for name in (name for name in study_columns if name in included):
        eye_data = join_study_column(eye_data, study, name)
    reader_columns = (column for table in (study.trials, *study.outcomes.levels) for column in table)
    eye_data = eye_data.with_columns(pseudonymize_ids(eye_data[READER], "R", reader_columns, replace_ids, notes))
    if (full := public.get("full")) is not None and "Participant_ID" in full:
        full = full.with_columns(pseudonymize_ids(full["Participant_ID"], "P", norms["full"], replace_ids, notes))

    if included:
        notes.say(f"Published as requested: {listing(included, 40)}.")
    if withheld := [name for name in optional if name not in included]:
        notes.say(f"Withheld: {listing(withheld, 40)}. To publish one, add --include-column NAME.")
    return eye_data, public.get("responses"), full


def _tables(norms: Norms | Source, notes: Notes) -> dict[str, pl.DataFrame]:
    """Return the tables of `norms` by their kind: `words`, and `responses` and `full` if their files exist."""
    if isinstance(norms, Norms):
        return {"words": norms.words, "responses": norms.responses, "full": norms.full}
    words = stored.read_stored(norms, "words", notes)
    others = {kind: stored.beside(path, kind) for path in paths_among([norms]) for kind in ("responses", "full")}
    found = {kind: stored.read_stored(path, kind, notes) for kind, path in others.items() if path.is_file()}
    if len(found) < 2:
        lacking = listing(path for kind, path in others.items() if kind not in found) or "the norms' other tables"
        notes.warn(f"without {lacking}, the corpus lacks the files that are made from them. `cloze norms` writes them.")
    return {"words": words} | found
