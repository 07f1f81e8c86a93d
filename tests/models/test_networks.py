"""The networks against plain PyTorch, the papers' layer sizes, and their training."""

import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score
from torch import nn

import readgaze
from readgaze.models.base import Setup, Training
from readgaze.models.inputs.blocks import Inputs
from readgaze.models.neural import layers, training
from readgaze.models.neural.ahn import AhnCNN, AhnRegression, AhnRNN
from readgaze.models.neural.batches import Feeder
from readgaze.models.neural.beyelstm import BEyeLSTM
from readgaze.models.neural.duan_cnn import DuanCNN
from readgaze.models.neural.layers import Batch, BiLSTM
from readgaze.models.neural.linguistic_eye_lstm import LinguisticEyeLSTM
from readgaze.models.neural.weighted_subnets import WeightedSubnets
from readgaze.splits import validation_split

from helpers import prepared, simulated

CPU = torch.device("cpu")


def lstm(inputs, units):
    return 2 * 4 * units * (inputs + units + 1)


def dense(*sizes):
    return sum((a + 1) * b for a, b in itertools.pairwise(sizes))


def subnet(inputs):
    return lstm(inputs, 25) + lstm(50, 25) + dense(50, 50, 20)


@pytest.mark.parametrize(
    ("network", "widths", "weights"),
    [
        (LinguisticEyeLSTM, {"a": 30, "b": 7}, lstm(37, 75) + lstm(150, 75) + dense(150, 50, 50, 20, 1)),
        (AhnRNN, {"scanpath": 4}, subnet(4) + 21),
        (AhnCNN, {"scanpath": 4}, dense(12, 40) + 2 * dense(120, 40) + dense(196 * 40, 50, 20, 1)),
        (AhnRegression, {"scanpath": 4}, 398 * 4 + 1),
        (BEyeLSTM, {"scanpath": 4, "pos": 4, "content": 1}, 2 * subnet(4) + subnet(1) + dense(60, 32, 1)),
        (BEyeLSTM, {"scanpath": 4, "global": 90}, subnet(4) + dense(90, 32) + dense(52, 32, 1)),
        (DuanCNN, {"embeddings": 300}, 100 * 300 * (3 + 4 + 5) + 300 + 301),
    ],
)
def test_layers_have_the_published_sizes(network, widths, weights):
    assert sum(own.numel() for own in network(widths).parameters() if own.requires_grad) == weights


@pytest.mark.slow
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5))
def test_the_bilstm_and_its_gradients_equal_pytorchs_on_packed_sequences(lengths):
    torch.manual_seed(0)
    ours, theirs = BiLSTM(3, 4).double(), nn.LSTM(3, 4, 2, bidirectional=True).double()
    for name, weights in theirs.named_parameters():
        layer = (ours.second if "l1" in name else ours.first)[name.endswith("reverse")]
        weights.data = getattr(layer, name.removesuffix("_reverse").replace("l1", "l0")).data
    # The padding is noise here, and still must not matter.
    values, lengths = torch.randn(max(lengths) + 2, len(lengths), 3).double().requires_grad_(), torch.tensor(lengths)
    expected = torch.cat(
        [*theirs(nn.utils.rnn.pack_padded_sequence(values, lengths, enforce_sorted=False))[1][0][2:]], 1
    )
    found = ours(values, lengths)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(own.square().sum(), values) for own in (found, expected)))


def padded(widths, lengths, steps):
    generator = torch.Generator().manual_seed(0)
    real = (torch.arange(500)[:, None] < torch.tensor(lengths))[..., None]
    blocks = {
        name: (torch.randn(500, len(lengths), n, generator=generator) * real)[:steps] for name, n in widths.items()
    }
    rows = {name: np.tile(np.arange(len(lengths)), (steps, 1)) for name in widths}
    return Batch({name: block.double() for name, block in blocks.items()}, torch.tensor(lengths), rows)


@pytest.mark.parametrize("lengths", [[1, 7, 12], [13, 2], [391, 5], [420, 3]])
@pytest.mark.parametrize("kind", [LinguisticEyeLSTM, WeightedSubnets, BEyeLSTM, AhnRNN, AhnCNN, AhnRegression, DuanCNN])
def test_padding_changes_no_output(kind, lengths):
    widths = {"embeddings": 6, "times": 2} if kind is DuanCNN else {"scanpath": 4, "pos": 4}
    network = kind(widths).double().eval()
    for weights in network.parameters():  # with biases of zero, padding would hide
        weights.data += 0.1 * torch.randn_like(weights)
    with torch.no_grad():
        torch.testing.assert_close(*(network(padded(widths, lengths, steps)) for steps in (max(lengths), 450)))


def test_duan_cnn_equals_one_convolution_over_vectors_and_times():
    network = DuanCNN({"embeddings": 6, "times": 2}).double().eval()
    batch = padded({"embeddings": 6, "times": 2}, [7, 7, 7], 7)
    batch.blocks["embeddings"][:, 2], batch.rows["embeddings"][:, 2] = batch.blocks["embeddings"][:, 0], 0
    joined = batch.joined(["embeddings", "times"]).permute(1, 2, 0)
    maps = [
        nn.functional.conv1d(joined, torch.cat([a.weight, b.weight], 1), a.bias + b.bias, padding=a.weight.shape[2] - 1)
        for a, b in zip(network.of_words, network.of_times, strict=True)
    ]
    torch.testing.assert_close(network(batch), network.head(torch.cat([own.relu().amax(2) for own in maps], 1)))


@given(st.lists(st.integers(1, 400), min_size=1, max_size=300), st.integers(1, 80), st.integers(1, 4))
def test_an_epoch_holds_each_reading_once_in_batches_of_at_most_the_size(sizes, batch, pool):
    feeder = Feeder(Inputs(size=np.array(sizes)), {}, CPU, torch.float32)
    batches = feeder.shuffled(np.arange(len(sizes)), batch, pool, np.random.default_rng(0))
    parts = [part for own in batches for part in feeder.parts(own, 2_000)]
    assert max(map(len, batches)) <= batch
    assert min(map(len, parts)) > 0
    assert sorted(np.concatenate(parts)) == list(range(len(sizes)))


def test_a_batch_in_parts_has_the_gradient_of_the_whole(annotated, monkeypatch):
    monkeypatch.setattr(layers.Dropout, "forward", lambda _, values: values)
    candidate, cases, labels = prepared(annotated, "ahn-rnn", above=4, unit="page")
    gradients = []
    for steps in (500, 10**9):
        with training.seeded(0, CPU):
            trainer = candidate.build(Setup(threads=2)).trainer(cases, labels, CPU, np.random.default_rng(0))
            trainer.steps = steps
            trainer.epoch(cases.reading_rows())
        gradients.append([weights.grad for weights in trainer.learned])
    torch.testing.assert_close(*gradients)


@pytest.mark.slow
def test_training_stops_after_its_patience_and_restores_the_best_weights():
    candidate, cases, labels = prepared(simulated(30, 4, effect=0), "ahn-regression", above=4, unit="page")
    fitted = candidate.build(Setup(Training(patience=7), seed=3)).fit(cases, labels)
    best = int(np.argmin(fitted.losses))
    assert len(fitted.losses) == best + 8
    _, held = validation_split(cases.keys, True, False, np.random.default_rng(3))
    assert log_loss(labels.truth[held], fitted.predict(cases.take(held))) == pytest.approx(
        fitted.losses[best], abs=1e-5
    )
    assert fitted.losses[-1] > fitted.losses[best] + 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", ["linguistic-eye-lstm", "weighted-subnets", "beyelstm", "ahn-rnn", "ahn-cnn", "ahn-regression"]
)
def test_a_network_learns_a_planted_signal(model):
    rng, study = np.random.default_rng(0), simulated(60, 3, effect=0)
    scores = study.outcomes.column("score")
    good = study.fixations.join(scores, on=["reader", "text"], maintain_order="left")["score"] > 4
    fixations = study.fixations.with_columns(
        pupil=1_000 + 300 * good.cast(int) + pl.Series(rng.normal(0, 100, len(good)))
    )
    study = replace(study, fixations=fixations.filter(pl.int_range(pl.len()).over("reader", "text", "page") < 12))
    candidate, cases, labels = prepared(study, model, above=4, unit="page")
    train, test = np.split(np.arange(len(cases)), [len(cases) * 2 // 3])
    fitted = candidate.build(Setup(Training(epochs=150 if "regression" in model else 25))).fit(
        cases.take(train), labels.take(train)
    )
    assert roc_auc_score(labels.truth[test], fitted.predict(cases.take(test))) > 0.9
    if model == "weighted-subnets":
        shares = fitted.weights()
        assert max(shares, key=shares.get) == "scanpath subnet"
        assert sum(shares.values()) == pytest.approx(1)


def test_the_seed_matters_and_the_callers_generator_is_left_alone(annotated):
    candidate, cases, labels = prepared(annotated, "ahn-regression")
    state = torch.get_rng_state()
    one, other = (candidate.build(Setup(Training(epochs=1), seed)).fit(cases, labels).predict(cases) for seed in (0, 1))
    assert not np.allclose(one, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_a_gpu_is_chosen_where_there_is_one(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert [training.find_device(name).type for name in ("auto", "cpu")] == [chosen, "cpu"]
    if not cuda:
        with pytest.raises(readgaze.ReadgazeError, match="no cuda device"):
            training.find_device("cuda")


@pytest.mark.skipif(training.find_device("auto").type == "cpu", reason="there is no GPU")
@pytest.mark.parametrize("model", ["linguistic-eye-lstm", "beyelstm", "ahn-cnn", "duan-cnn"])
def test_a_network_trains_on_a_gpu(annotated, vectors, model):
    candidate, cases, labels = prepared(annotated, model, above=4, embeddings=vectors)
    assert np.ptp(candidate.build(Setup(Training(epochs=2))).fit(cases, labels).predict(cases)) > 0
