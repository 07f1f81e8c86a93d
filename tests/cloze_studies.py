"""A small Cloze study, its real server, and participants who need no browser."""

import html
import json
import os
import re
import subprocess
import sys
from functools import cache

import httpx
import polars as pl

import readgaze

PASSWORD = "a test's password"
TEXTS = pl.DataFrame(
    [
        ("owls", "Owls hunt small mice.", "science"),
        ("tides", "Tides follow the moon.", "science"),
        ("vote", "Voters chose — quickly.", "news"),
        ("rain", "Rain closed two roads.", "news"),
        ("ship", "She saw a ship.", "story"),
        ("café", "He liked the café.", "story"),
    ],
    schema=["text", "content", "genre"],
    orient="row",
)
WORDS = {text: content.split() for text, content, _ in TEXTS.rows()}


def make_study(folder, texts=TEXTS, language="en", site=None, **settings):
    """`settings` replace lines of the file."""
    readgaze.cloze_init(texts, language=language, site=site, output=folder)
    edit(folder, **{"practice": "Try this."} | settings)
    return folder


def edit(folder, **settings):
    text = (folder / "settings.toml").read_text(encoding="utf-8")
    for name, value in settings.items():
        text = text.replace(re.search(rf"(?m)^(# )?{name} = .*", text)[0], f"{name} = {json.dumps(value)}", 1)
    (folder / "settings.toml").write_text(text, encoding="utf-8")


class Server:
    def __init__(self, folder, password=PASSWORD):
        self.folder, self.password, self.port, self.log = folder, password, 0, ""

    def start(self):
        command = [sys.executable, "-m", "readgaze", "cloze", "serve", self.folder, "--port", str(self.port)]
        environment = os.environ | {"READGAZE_PASSWORD": self.password}
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=environment
        )
        for line in self.process.stdout:
            self.log += line
            if "Ctrl+C" in line:
                self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)", self.log)[1])
                self.address = f"http://127.0.0.1:{self.port}/"
                return self
        raise AssertionError(self.log)

    def kill(self):
        self.process.kill()
        self.log += self.process.communicate()[0]

    def client(self):
        headers = {"connection": "close"}
        return httpx.Client(
            base_url=self.address, follow_redirects=True, trust_env=False, verify=_no_certificates(), headers=headers
        )

    def researcher(self):
        client = self.client()
        assert client.post("researcher", data={"password": self.password}).status_code == 200
        return client

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log


_no_certificates = cache(lambda: httpx.create_ssl_context(verify=False))


def parse_hidden_fields(response):
    return dict(re.findall('type="hidden" name="(.*?)" value="(.*?)"', response.text))


def submit_erase_form(researcher, participant, **fields):
    form = parse_hidden_fields(researcher.get("researcher")) | {"participant": participant} | fields
    return researcher.post("researcher-erase", data=form)


class Participant:
    """One browser tab. Tabs that are given the same `client` share its cookie."""

    def __init__(self, server, query="", client=None):
        self.web, self.link, self.visit_query = client or server.client(), f"?{query}", None

    def request(self, method, path="", **options):
        """Send a request from the tab's page, and follow a navigation to another visit."""
        response = self.web.request(method, path + (self.visit_query or self.link), **options)
        if "_visit" in response.url.params:
            self.visit_query = f"?{response.url.query.decode()}"
        return response

    def page(self):
        return self.request("GET")

    def download_pdf(self):
        return self.request("GET", "consent.pdf")

    def fill_consent_form(self, name="Simulated Name"):
        return parse_hidden_fields(self.page()) | {"name": name, "_agree": "on"}

    def consent(self, name="Simulated Name"):
        return self.request("POST", data=self.fill_consent_form(name))

    def describe(self, **fields):
        return self.request("POST", data={"_step": "questionnaire", "age": "20"} | fields)

    def join(self, name="Simulated Name", **fields):
        assert self.consent(name).status_code == 200
        assert self.describe(**fields).status_code == 200
        self.id = self.position()["participant"]
        return self

    def position(self):
        return self.request("GET", "position").json()

    def answer(self, response, at=None, **changes):
        keys = {key: value for key, value in (at or self.position()).items() if key in ("place", "word")}
        return self.request(
            "POST", "answer", json=keys | {"response": response, "start_ms": 1500, "typing_ms": 250} | changes
        )

    def finish(self, paragraphs=99, response="the"):
        """Returns the completion code, if that was all."""
        while (at := self.position()) and at["place"] <= paragraphs:
            while at["word"]:
                at = self.answer(response, at).raise_for_status().json()
        found = re.search('id="code">(.*?)<', self.page().text)
        return found and html.unescape(found[1])


def answers(*rows, **fields):
    """An export from (participant, text, word number, response), with `fields` by participant."""
    table = pl.DataFrame(rows, schema=["Participant_ID", "Text_ID", "Word_Number", "Response"], orient="row")
    return table.with_columns(
        pl.col("Participant_ID").replace_strict(values, default=None).alias(name) for name, values in fields.items()
    )


def counted(*rows):
    return pl.DataFrame(rows, schema=["Text_ID", "Word_Number", "Response", "Response_Count"], orient="row")


def plain_norms(responses, texts, **options):
    return readgaze.cloze_norms(
        responses, texts=texts, **{"language": "en", "tags": False, "semantic": False} | options
    )
