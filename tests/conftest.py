import os

# The tests run side by side, where more threads only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import shutil
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import readgaze
from readgaze.simulation.misreading import simulate_misreading
from readgaze.simulation.texts import lay_out

from helpers import simulated

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FIXTURE_MARKERS = {"browser": "browser", "annotated": "network"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        for fixture_name, marker in FIXTURE_MARKERS.items():
            if fixture_name in item.fixturenames:
                item.add_marker(marker)


@pytest.fixture(scope="session")
def study():
    """Forty simulated readers of six texts, with a strong comprehension effect."""
    return simulated()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder that is served on loopback, with the files that were asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.asked.append(self.path)

    folder = tmp_path / "served"
    folder.mkdir()
    served = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    served.asked, served.folder, served.address = [], folder, f"http://127.0.0.1:{served.server_port}"
    threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("READGAZE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    served.shutdown()
    served.server_close()


@pytest.fixture
def no_kept_fits(tmp_path, monkeypatch):
    """A cache of the test's own. Calling it gives another empty one."""
    numbers = count()

    def emptied():
        monkeypatch.setenv("READGAZE_CACHE", str(tmp_path / f"cache{next(numbers)}"))

    emptied()
    return emptied


@pytest.fixture(scope="session")
def annotated():
    """Twelve simulated readers of four texts, with their syntax."""
    genres = dict(zip(lay_out(4)["text"].unique().sort(), ["fact", "fact", "tale", "verse"], strict=True))
    return readgaze.annotate(simulated(12, 4), features="lexical+syntax", genre=genres)


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    """A word2vec file with a random vector for each word of the simulated studies."""
    words = {
        word.strip(".,;:").lower() for table in (lay_out(6), simulate_misreading(1).words) for word in table["word"]
    }
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("vectors") / "random.vec"
    path.write_text("".join(f"{word} {' '.join(map(str, rng.normal(size=8)))}\n" for word in sorted(words)), "utf-8")
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny model of some architecture."""
    from language_models import save_model

    return cache(lambda kind="gpt2": save_model(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
