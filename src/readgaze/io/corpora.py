"""The public corpora that `fetch` knows: where their files are, and how they are imported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Corpus:
    credit: str
    address: str  # of the folder that holds the files, at a fixed commit
    recordings: dict[str, str]  # each file's name, and its Git blob id
    responses: dict[str, str]
    language: str
    column: list[str]


@dataclass(frozen=True)
class PairCorpus:
    """Tab-separated files of sentence pairs, without quoting."""

    credit: str
    address: str
    files: dict[str, str]  # each file's name, and its Git blob id
    columns: dict[str, str]  # theirs for ours
    where: dict[str, str]  # the rows to keep


CORPORA: dict[str, Corpus | PairCorpus] = {
    "sbsat": Corpus(
        credit="SB-SAT is by Ahn, Kelton, Balasubramanian and Zelinsky (2020), who state no licence. Please cite them.",
        address="https://raw.githubusercontent.com/ahnchive/SB-SAT/39a9b09df3b0423ee527d7860db225949424cd3d/fixation",
        recordings={"18sat_fixfinal.csv": "e14e50a40081cbbc1796b73c7cb3aeca6846da3d"},
        responses={
            "18sat_trialfinal.csv": "2c374ff66312013533e9e389433d7d3802ca33de",
            "18sat_labels.csv": "7f9529c3c7a2bf5d8fbc146fa4fe2e85df213d27",
        },
        language="en",
        # The labels' `acc` is a text's share of right answers, and not one answer.
        column=["text=book_name", "text=book", "accuracy="],
    ),
    "porsimplessent": PairCorpus(
        credit="PorSimplesSent is by Leal, Duran and Aluísio (2018), under CC BY 4.0. Please cite them.",
        address="https://raw.githubusercontent.com/sidleal/porsimplessent/c0b7bb6ccda6b40ebd7f5524b08a5699b2266ffe/pss",
        files={
            "pss2_align_length_ori_nat.tsv": "52bf086a45bfe2df383bd8a9c2f6eb37d08871a0",
            "pss2_align_length_nat_str.tsv": "3c1e857a2242a55a3b7e9ed35b03d9fe4ebfb2e7",
            "pss2_align_length_ori_str.tsv": "eb9126f8e0556787c0ef085f3784c32de27211d9",
        },
        columns={"article": "production_id", "complex": "sentence_text_from", "simple": "sentence_text_to"},
        where={"changed": "S"},
    ),
}
