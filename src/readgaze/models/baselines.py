"""What each model has to beat. One that knows more of the text than `no-gaze` gets baselines that know it too."""

from dataclasses import replace

from readgaze.messages import ReadgazeError
from readgaze.models.cases import Cases
from readgaze.models.catalogue import BASELINES, NO_GAZE, READER_MEAN, READER_SUFFIX, SPEED, Candidate, Spec
from readgaze.models.inputs import sentences
from readgaze.models.kinds import EMBEDDED, LINGUISTIC, TWINS
from readgaze.models.material import Material

type Fed = dict[Candidate, Cases]  # each with its inputs
type Rivals = dict[Spec, list[Spec]]  # for each baseline, the models of which the best counts

SETS = {NO_GAZE: sentences.TEXT, SPEED: sentences.SPEED}
TEXT_BLOCKS = {"text", "pos", "content", "linguistic", "embeddings"}


def is_baseline(spec: Spec) -> bool:
    return spec in BASELINES or spec.features in SETS.values() or spec.model.endswith(READER_SUFFIX)


def _family(candidate: Candidate, cases: Cases) -> str | None:
    if candidate.kind.family == LINGUISTIC and cases.inputs.vectors:
        return EMBEDDED
    knows_text = any(block.names for name, block in cases.inputs.blocks.items() if name in TEXT_BLOCKS)
    return candidate.kind.family if knows_text else None


def feed(chosen: list[Candidate], cases: Cases, material: Material) -> Fed:
    """The candidates, and then the baselines of their families, unless these were asked for."""
    fed = {candidate: candidate.fed(cases, material) for candidate in chosen}
    if material.embeddings is not None and not any(own.inputs.vectors for own in fed.values()):
        raise ReadgazeError("--embeddings is for duan-cnn, weighted-subnets and your own networks. Leave it out.")
    judged = [_family(candidate, own) for candidate, own in fed.items() if candidate.spec.features != sentences.TEXT]
    for family in dict.fromkeys(filter(None, judged)):
        for baseline, features in SETS.items():
            if not any(one.spec == (family, features) for one in chosen):
                spec = Spec(f"{family}-{baseline.model}", features)
                twin = Candidate(spec, replace(TWINS[family], about="", features=features), added=True)
                fed[twin] = twin.fed(cases, material)
    return fed


def rivals(candidate: Candidate, fed: Fed) -> Rivals:
    spec, family = candidate.spec, _family(candidate, fed[candidate])
    beaten = [] if spec == NO_GAZE or spec.features == sentences.TEXT else list(SETS)[: 2 - is_baseline(spec)]
    kin = [one.spec for one in fed if family and one.kind.family == family]
    return {baseline: [baseline, *(one for one in kin if one.features == SETS[baseline])] for baseline in beaten}


def add_reader_rivals(model_rivals: Rivals) -> Rivals:
    """Add the baselines that know the reader. Gaze identifies known readers, and so recalls their outcomes."""
    return {
        baseline: [*specs, READER_MEAN, *(spec.with_reader_mean() for spec in specs if spec != NO_GAZE)]
        for baseline, specs in model_rivals.items()
    }
