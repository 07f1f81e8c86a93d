"""The examples in the README and the manual run as written, after the demo."""

import re
import shlex

import pytest

import readgaze
from readgaze.cli import app
from readgaze.cloze.columns import EXPORTED, PERSONAL_EXPORT, PREDICTABILITY
from readgaze.cloze.server.settings import Settings
from readgaze.io.names import ROLES
from readgaze.materials.metrics.names import METRICS

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh") or blocks(p, "python")], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    readgaze.demo()
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["readgaze"]:
                # In this process, so that spaCy and PyTorch are imported once.
                assert not app(words[1:], standalone_mode=False), line
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_every_measure_and_role_is_documented(study):
    tables = [readgaze.measures(study, by=by, measure="all") for by in ("word", "sentence", "trial", "fixation")]
    families = r"^(mean_(?!pupil$|fixation_duration$))?((second|third|last)_(?=fixation|run|saccade))?"
    columns = {re.sub(families, "", name) for table in tables for name in table.columns}
    for page, names in (("measures", columns - {*study.trials.columns, *study.fixations.columns}), ("import", ROLES)):
        text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
        assert {name for name in names if f"`{name}`" not in text} <= {"fold", "role"}


def test_every_cloze_column_setting_and_metric_is_documented():
    cloze = [*EXPORTED, *PERSONAL_EXPORT, *Settings.model_fields]
    for page, names in (("norms", PREDICTABILITY), ("cloze", cloze), ("metrics", METRICS)):
        text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
        assert {name for name in names if not re.search(rf"[`[]{name}[]`.]", text)} <= {"format_version"}
