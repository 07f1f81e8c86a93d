"""What is used for a language unless the user names something else."""

from dataclasses import dataclass

MULTILINGUAL = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Thesaurus:
    name: str
    installed: str  # where `package` puts it on Debian and Ubuntu
    package: str
    address: str
    sha256: str | None  # None for a file that its makers keep changing


@dataclass(frozen=True)
class Language:
    code: str
    pipeline: str | None = None
    model: str | None = None
    thesaurus: Thesaurus | None = None
    # Before a very common word, a closing hyphen stands for what is left out: "pre- and post-war".
    conjunctions: str = ""  # the less common ones for which that holds too
    endings: str = ""  # the common words for which it does not: "follow- up"
    closed_compounds: bool = False  # a lower-case second part shows that a hyphen only broke the line
    spaced: bool = True
    masked_model: str = MULTILINGUAL


_KNOWN = [
    Language(
        "en",
        "en_core_web_md",
        "openai-community/gpt2",
        Thesaurus(
            "WordNet 3.0",
            "/usr/share/wordnet",
            "wordnet-base",
            "https://wordnetcode.princeton.edu/3.0/WNdb-3.0.tar.gz",
            "658b1ba191f5f98c2e9bae3e25c186013158f30ef779f191d2a44e5d25046dc8",
        ),
        "nor versus vs",
        "up in on out off like time how",
        masked_model="google-bert/bert-base-uncased",
    ),
    Language(
        "de",
        "de_core_news_md",
        "benjamin/gerpt2",
        Thesaurus(
            "OpenThesaurus",
            "/usr/share/openthesaurus-de/openthesaurus.txt",
            "openthesaurus-de-text",
            "https://www.openthesaurus.de/export/OpenThesaurus-Textversion.zip",
            None,
        ),
        "bzw beziehungsweise sowie sondern statt u",
        closed_compounds=True,
        masked_model="google-bert/bert-base-german-cased",
    ),
    Language(
        "pt",
        "pt_core_news_md",
        "TucanoBR/Tucano-160m",
        Thesaurus(
            "LibreOffice's Brazilian thesaurus",
            "/usr/share/mythes/th_pt_BR.dat",
            "mythes-pt-br",
            "https://raw.githubusercontent.com/LibreOffice/dictionaries/32b006a2c22a4ac7e8ed3f03346f7b3d85a970a4"
            "/pt_BR/th_pt_BR.dat",
            "0dae83c0b75e53837ef220431da049c716fa954f99fb77578eebf4e93d261af0",
        ),
        "nem",
        "me te se nos o a os as no na nas",
        # BERTimbau is not the masked model, since PyTorch refuses its checkpoint, which predates the zip format.
    ),
    *(Language(code, spaced=False) for code in ("ja", "th", "zh")),
]


def language_of(code: str) -> Language:
    return next((language for language in _KNOWN if language.code == code), Language(code))
