"""An epoch of LinguisticEyeLSTM, side by side with Keras as the thesis ran it. Needs `pip install tensorflow-cpu`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

PAGES, STEPS, BATCH, EPOCHS = 1_460, 394, 64, 9


def in_keras(file: str) -> None:
    """Prints its number of weights, and then trains an epoch for each line of input."""
    import keras
    from keras.layers import LSTM, Bidirectional, Dense, Dropout

    x, y = np.load(file).values()
    layers = [keras.Input(x.shape[1:]), Bidirectional(LSTM(75, return_sequences=True)), Bidirectional(LSTM(75))]
    layers += [layer for units in (50, 50, 20) for layer in (Dropout(0.3), Dense(units, "tanh"))]
    model = keras.Sequential([*layers, Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.001), "binary_crossentropy")
    print(sum(int(np.prod(own.shape)) for own in model.trainable_weights), flush=True)
    for _ in sys.stdin:
        model.fit(x, y, batch_size=BATCH, verbose=0)
        print(flush=True)


def in_readgaze(file: str, threads: int) -> tuple[int, Callable[[], None]]:
    """The number of weights, and what trains an epoch. Also saves the same pages, padded, for Keras."""
    import torch
    from common import annotated_sbsat, data_folder

    from readgaze.messages import Notes
    from readgaze.models.base import Setup
    from readgaze.models.catalogue import candidates
    from readgaze.models.material import Material
    from readgaze.models.neural.training import seeded
    from readgaze.models.task import make_task

    study, cpu, rng = annotated_sbsat(data_folder()), torch.device("cpu"), np.random.default_rng(0)
    task = make_task(study, "score", "text-median", "page", None, Notes())
    chosen = candidates(["linguistic-eye-lstm"], [], Notes())
    rows = rng.permutation(len(task.cases))[:PAGES]
    cases = chosen[0].fed(task.cases, Material(study, "en")).take(rows)
    with seeded(0, cpu):
        trainer = chosen[0].build(Setup(threads=threads)).trainer(cases, task.labels.take(rows), cpu, rng)

    def epoch() -> None:
        with seeded(0, cpu):
            trainer.epoch(cases.reading_rows())

    x = trainer.feeder.batch(cases.reading_rows()).joined(trainer.network.names).transpose(0, 1)[:, :STEPS].numpy()
    np.savez(file, x=np.pad(x, [(0, 0), (0, STEPS - x.shape[1]), (0, 0)]), y=task.labels.truth[rows])
    return sum(own.numel() for own in trainer.network.parameters() if own.requires_grad), epoch


def main() -> None:
    """A second argument names the Python that has Keras, if it is another."""
    from common import print_table

    with tempfile.TemporaryDirectory() as scratch:
        file = str(Path(scratch, "pages.npz"))
        ours = {"readgaze": in_readgaze(file, os.cpu_count()), "readgaze on one core": in_readgaze(file, 1)}
        line = [sys.argv[2] if len(sys.argv) > 2 else sys.executable, __file__, "--keras", file]
        with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as keras:
            theirs = int(keras.stdout.readline()), lambda: (keras.stdin.write(b"\n"), keras.stdout.readline())
            trainers = {"Keras": theirs} | ours
            times = {name: [] for name in trainers}
            for _ in range(1 + EPOCHS):  # in turns, so that a busy machine slows all alike
                for name, (_, epoch) in trainers.items():
                    start = time.perf_counter()
                    epoch()
                    times[name].append(time.perf_counter() - start)
    rows = []
    for name, (_, *own) in times.items():  # both libraries compile in the first epoch
        median, spread = statistics.median(own), f"{min(own):.2f} to {max(own):.2f}"
        speed = statistics.median(times["Keras"][1:]) / median
        rows.append([name, f"{trainers[name][0]:,}", f"{median:.2f} s", spread, f"{speed:.1f}×"])
    print_table(["", "weights", "per epoch", "range", "speed"], rows)


if __name__ == "__main__":
    in_keras(sys.argv[2]) if sys.argv[1:2] == ["--keras"] else main()
