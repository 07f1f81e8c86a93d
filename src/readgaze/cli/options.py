"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Study = Annotated[Path, Argument(metavar="STUDY", help="A folder made by `readgaze import`.")]
StudyOutput = Annotated[Path, Option("-o", "--output", metavar="STUDY", help="The folder to write.")]
FolderOutput = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")]
TableOutput = Annotated[Path, Option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as en, de or pt.")]
NeededLanguage = Annotated[str, Option(metavar="CODE", help="Of the texts, such as en, de or pt.")]
Pipeline = Annotated[str | None, Option(metavar="NAME|DIR", help="A spaCy pipeline.")]
TextColumn = Annotated[
    list[str] | None, Option(metavar="ROLE=NAME", help="In the texts, the column for text, content or page.")
]
Target = Annotated[str, Option(metavar="COLUMN", help="The response column to predict.")]
Above = Annotated[
    str | None, Option(metavar="NUMBER|text-median", help="Predict whether the target is strictly above this.")
]
Unit = Annotated[
    str | None, Option(metavar="reader|text|page", help="What one prediction sees. Default: what the outcome is about.")
]
AllRead = Annotated[bool, Option("--all-read", help="Let a prediction use the reader's gaze on all their texts.")]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Hold out together the readers of one class, site or person.")
]
Repeats = Annotated[int, Option(metavar="N", help="How often to draw the folds.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of all random draws.")]
Embeddings = Annotated[
    str | None,
    Option(
        metavar="SOURCE",
        help="For duan-cnn and weighted-subnets: a word2vec file, a spaCy pipeline or a Hugging Face model.",
    ),
]
Patience = Annotated[
    int | None, Option(metavar="N", help="Stop a network after so many epochs with no gain. Default: 50; duan-cnn 5.")
]
Epochs = Annotated[int, Option(metavar="N", help="The most epochs for a network.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where networks are trained.")]
Jobs = Annotated[int | None, Option(metavar="N", help="How many fits run at once. Default: one per core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")]
MODEL_HELP = (
    "default, no-gaze, speed, linguistic-eye-lstm, weighted-subnets, beyelstm, beyelstm-no-global, ahn-rnn, ahn-cnn, "
    "ahn-regression, duan-lr, duan-cnn, or your own as FILE.py:NAME."
)
FEATURES_HELP = (
    "all, no-linguistic, scanpath, measures, linguistic; for default also speed and lexical, for the thesis's models "
    "reduced; several joined by +. For duan-lr and duan-cnn: text, text+speed, text+speed+eye; for duan-lr also "
    "text+speed+target and text+speed+global."
)
