"""The real server, spoken to as a browser would."""

import io
import itertools
import resource
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlencode

import httpx
import openpyxl
import polars as pl
import pypdf
import pytest

import readgaze

from cloze_studies import (
    PASSWORD,
    TEXTS,
    WORDS,
    Participant,
    Server,
    edit,
    make_study,
    parse_hidden_fields,
    submit_erase_form,
)

RETURN = "https://example.org/complete?cc={code}&who={id}"
SESSION = "0123456789abcdef01234567"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Server(make_study(tmp_path_factory.mktemp("shared"), return_url=RETURN, require_id=False)) as server:
        yield server


def own(server, participant):
    return readgaze.cloze_export(server.folder).filter(Participant_ID=participant.id)


def extract_pdf_text(participant):
    return " ".join(pypdf.PdfReader(io.BytesIO(participant.download_pdf().content)).pages[0].extract_text().split())


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("*.sqlite*"))


def test_a_participant_gets_each_genre_and_five_different_paragraphs(shared):
    person = Participant(shared).join(gender="other")
    assert len(person.finish()) == 8
    table = own(shared, person)
    order = table.unique("Paragraph_Order").sort("Paragraph_Order")
    assert order["Text_ID"].n_unique() == 5 and order["Genre"].head(3).n_unique() == 3
    gaps = [(text, n, word) for text in order["Text_ID"] for n, word in enumerate(WORDS[text], 1) if n > 1]
    assert table.select("Text_ID", "Word_Number", "Word").rows() == [gap for gap in gaps if gap[2] != "—"]
    constant = ["Time_to_Start", "Typing_Time", "Total_time", "Qty_Paragraphs_Partic", "age", "gender", "native"]
    assert table.select(constant).unique().rows() == [(1.5, 0.25, 1.75, 5, "20", "other", None)]


def test_no_word_is_sent_before_its_answer(shared):
    person = Participant(shared).join()
    person.finish(paragraphs=0)
    at = person.position()
    words = next(words for words in WORDS.values() if words[0] == at["shown"])
    replies = [person.page(), person.answer("x", at, word=4), person.answer("x", at, place=2), person.answer("?", at)]
    assert [reply.status_code for reply in replies] == [200, 409, 403, 400]
    assert not any(f"{words[0]} {words[1]}" in reply.text or words[-1] in reply.text for reply in replies)
    assert person.answer("x").json()["shown"].split()[:2] == words[:2]


def test_sending_twice_stores_once_and_the_first_answer_stands(shared):
    person = Participant(shared).join(age="31")
    person.request("POST", data={"_step": "consent", "name": "Another Name", "_agree": "on"})
    person.describe(age="77")
    person.finish(paragraphs=0)
    at = person.position()
    with ThreadPoolExecutor(6) as threads:
        assert {reply.status_code for reply in threads.map(lambda _: person.answer("first", at), range(6))} == {200}
    late = person.answer("second", at)
    assert late.status_code == 409 and late.json() == person.position()
    assert own(shared, person).select("Response", "age", "Paragraph_Finished").rows() == [("first", "31", 0)]
    assert "Another Name" not in readgaze.cloze_export(shared.folder, personal=True)["Consent_Name"]


def test_participants_cannot_reach_each_other_or_the_researchers_page(shared):
    first, second, stranger = Participant(shared).join("First Name"), Participant(shared).join(), Participant(shared)
    before = first.position()
    for other in (second, stranger):
        other.visit_query = first.visit_query
        assert other.answer("x", before).status_code == 403
        assert other.page().url.path == other.download_pdf().url.path == "/closed"
        other.request("POST", "leave")
    assert first.position() == before
    for address in ("researcher", "researcher-personal.csv", "researcher-responses.xlsx"):
        reply = first.web.get(address)
        assert reply.status_code == 401 and first.id not in reply.text
    assert first.web.post("researcher-erase", data={"participant": second.id}).status_code == 401
    assert first.web.post("researcher", data={"password": PASSWORD + "é"}).status_code == 401
    assert {first.web.get(name).status_code for name in ("personal.sqlite", "texts.csv", "docs", "openapi.json")} == {
        404
    }


def test_another_site_cannot_post_in_someones_name(shared):
    researcher, person = shared.researcher(), Participant(shared).join()
    reply = researcher.post(
        "researcher-erase", data={"participant": person.id}, headers={"sec-fetch-site": "same-site"}
    )
    assert reply.status_code == 403 and person.download_pdf().status_code == 200
    researcher.post("researcher-out")
    assert researcher.get("researcher").status_code == 401


def test_a_links_id_is_used_once_and_resumes_only_with_its_session(shared):
    link = f"PROLIFIC_PID=a%26b&SESSION_ID={SESSION}"
    person = Participant(shared, link).join()
    assert Participant(shared, "prolific_pid=a%26b").page().status_code == 409
    assert Participant(shared, f"PROLIFIC_PID=a%26b&SESSION_ID={SESSION[::-1]}").page().status_code == 409
    elsewhere = Participant(shared, link)
    assert elsewhere.page().status_code == 200 and elsewhere.position() == person.position()
    assert "Simulated Name" in extract_pdf_text(person) and "Simulated Name" not in extract_pdf_text(elsewhere)
    code = elsewhere.finish()
    assert f"https://example.org/complete?cc={code}&amp;who=a%26b" in person.page().text
    people = readgaze.cloze_export(shared.folder, personal=True)
    assert people.filter(Link_ID="a&b").select("Participant_ID", "Completion_Code").rows() == [(person.id, code)]
    assert "a&b" not in own(shared, person).write_csv()


def test_no_request_from_an_earlier_participants_page_reaches_either_participant(shared):
    first = Participant(shared, "id=one")
    consent_form = first.fill_consent_form("First Name")
    first.request("POST", data=consent_form)
    second = Participant(shared, "id=two", first.web)
    assert "_agree" in second.page().text and "About you" in first.page().text  # only consent ends the first
    second.consent("Second Name")
    responses = [
        first.page(),
        first.download_pdf(),
        first.request("POST", "resume"),
        first.request("POST", data=consent_form),
        first.describe(email="first@example.org"),
        first.describe(age="300", email="first@example.org"),
    ]
    assert {response.url.path for response in responses} == {"/closed"}
    second.describe(email="second@example.org")
    position = second.position()
    assert first.answer("x", position).status_code == first.request("GET", "position").status_code == 403
    first.request("POST", "leave")
    assert second.position() == position
    people = readgaze.cloze_export(shared.folder, personal=True).filter(pl.col("Link_ID").is_in(["one", "two"]))
    assert people.select("Consent_Name", "email").rows() == [
        ("First Name", None),
        ("Second Name", "second@example.org"),
    ]


def test_a_request_without_a_visit_reaches_no_participant(shared):
    person = Participant(shared).join()
    position, tab = person.position(), Participant(shared, client=person.web)
    assert tab.answer("x", position).status_code == 403 and tab.download_pdf().url.path == "/closed"
    assert "That was me" in tab.request("POST", "leave").text and person.position() == position


def test_a_consent_form_submitted_concurrently_creates_one_participant(shared):
    person = Participant(shared)
    form = person.fill_consent_form("Double Tap")
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda _: "About you" in person.request("POST", data=form).text, range(4)))
    assert readgaze.cloze_export(shared.folder, personal=True).filter(Consent_Name="Double Tap").height == 1


def test_the_code_is_available_until_an_hour_after_its_first_display(shared):
    person = Participant(shared).join()
    while position := person.position():
        person.answer("x", position)
    tab = Participant(shared, client=person.web)  # the first tab was closed before it displayed the code
    assert "That was me" in tab.page().text and 'id="code"' in tab.request("POST", "resume").text
    assert len(code := tab.finish()) == 8 and person.finish() == code
    with closing(sqlite3.connect(shared.folder / "responses.sqlite")) as db, db:
        db.execute("UPDATE visits SET expires = expires - 3600 WHERE participant = ?", [person.id])
    assert person.page().url.path == person.download_pdf().url.path == tab.page().url.path == "/closed"


def test_a_link_that_was_left_resumes_only_in_another_browser(shared):
    link = f"id=left&SESSION_ID={SESSION}"
    person = Participant(shared, link).join()
    assert "_agree" in person.request("POST", "leave").text
    assert Participant(shared, link, person.web).page().status_code == 409
    elsewhere = Participant(shared, link)
    assert elsewhere.page().status_code == 200 and elsewhere.position()["participant"] == person.id


def test_a_link_without_a_session_resumes_in_its_browser_until_the_code_is_displayed(shared):
    person = Participant(shared, "id=Lab7").join()
    tab = Participant(shared, "id=lab7", person.web)
    assert tab.page().status_code == 200 and tab.position() == person.position()
    code, response = tab.finish(), Participant(shared, "id=Lab7", person.web).page()
    assert response.status_code == 409 and code not in response.text


def test_an_erase_form_is_valid_once(shared):
    researcher, person = shared.researcher(), Participant(shared, "id=Erased").join()
    response = submit_erase_form(researcher, "ERASED ", answers="on")
    assert f"Erased all data of {person.id}" in response.text and person.page().url.path == "/closed"
    again = Participant(shared, "id=Erased", person.web).join()
    again.finish(1)
    request = response.history[0].request
    assert "was ignored" in researcher.post(request.url, content=request.content).text
    assert own(shared, again).height >= 2


@pytest.mark.slow
def test_consent_is_recorded_only_for_the_text_that_was_shown_and_a_stop_signal_merges_the_log(tmp_path):
    with Server(make_study(tmp_path)) as server:
        person = Participant(server)
        form = person.fill_consent_form()
        server.process.terminate()
        assert server.process.wait() == 0 and not list(tmp_path.glob("*-wal"))
        server.kill()
        (tmp_path / "consent.txt").write_text("Quite another text.")
        reply = server.start() and person.request("POST", data=form)
        assert reply.status_code == 409 and "Quite another text." in reply.text and "checked" not in reply.text
        assert readgaze.cloze_export(tmp_path, personal=True).is_empty()
        assert "About you" in person.request("POST", data=form | parse_hidden_fields(reply)).text


@pytest.mark.parametrize(
    "value", ["", "{{%PROLIFIC_PID%}}", "${e://Field/id}", "%SURVEY_CODE%", "[id]", "x{{id}}", "PROLIFIC_PID", "null"]
)
def test_an_unfilled_id_is_refused(shared, value):
    response = Participant(shared, urlencode({"PROLIFIC_PID": value})).page()
    assert response.status_code == 400 and "does not contain your participant id" in response.text


def test_another_spelling_of_an_id_is_the_same_id(shared):
    placeholder = {"SESSION_ID": "{{%SESSION_ID%}}"}  # long enough for a secret, but public
    Participant(shared, urlencode({"id": "Zoë5f"} | placeholder)).join()
    for spelling in ("Zoë5f", "ZOË5F", " zoë5f ", "zoe\u03085f", "zoë5f\u200b", "ｚoë５f"):
        assert Participant(shared, urlencode({"PROLIFIC_PID": spelling} | placeholder)).page().status_code == 409


@pytest.mark.slow
def test_a_platforms_site_requires_an_id_by_default(tmp_path):
    sites = {
        "Prolific UK": "",
        "by-url": 'return_url = "https://app.prolific.com/submissions/complete?cc={code}"',
        "by-id": 'return_url = "https://example.org/?who={id}"',
        "by-setting": "require_id = true",
        "prolific-pilot": "require_id = false",
        "paid": 'completion_code = "C1"',
        "campus": "",
    }
    with (make_study(tmp_path) / "settings.toml").open("a", encoding="utf-8") as file:
        file.writelines(f'[sites."{site}"]\n{setting}\n' for site, setting in sites.items())
    with Server(tmp_path) as server:

        def get_open_sites():
            return [site for site in sites if Participant(server, f"site={site}").page().status_code == 200]

        assert get_open_sites() == ["prolific-pilot", "paid", "campus"]
        people = [Participant(server, f"site={site}&id=of {site}").join() for site in sites]
        assert get_open_sites() == ["prolific-pilot", "campus"]
        assert "open the link that you were given" in people[0].request("POST", "leave").text
        tampering = Participant(server, "site=paid&id=new")
        form = tampering.fill_consent_form()
        tampering.visit_query = tampering.visit_query.replace("&id=new", "")
        assert tampering.request("POST", data=form).status_code == 400
    assert "The link of Prolific UK needs an id" in server.log


def test_the_pdf_has_the_name_as_typed(shared):
    name = 'Zoë <b>Łęk</b> & <img src="x"/> Дом 李'
    text = extract_pdf_text(Participant(shared).join(name))
    assert name in text and "Taking part is voluntary." in text


@pytest.mark.parametrize("typed", ["=1+1", "+1+1", "-2+3", "@SUM(A1)", '=HYPERLINK("x")'])
def test_typed_text_stays_text_in_spreadsheets(shared, typed):
    person = Participant(shared).join(typed, email=typed)
    person.finish(1, typed)
    researcher = shared.researcher()
    for table, column in (("responses", "Response"), ("personal", "Consent_Name"), ("personal", "email")):
        rows = pl.read_csv(researcher.get(f"researcher-{table}.csv").content, infer_schema=False)
        assert set(rows.filter(Participant_ID=person.id)[column]) == {f"'{typed}"}
    sheet = openpyxl.load_workbook(io.BytesIO(researcher.get("researcher-responses.xlsx").content)).active
    assert {cell.data_type for row in sheet for cell in row if cell.value == typed} == {"s"}


def test_a_faulty_form_comes_back_filled_in(shared):
    person = Participant(shared)
    assert person.request("POST", data=parse_hidden_fields(person.page()) | {"name": "x"}).status_code == 400
    assert person.consent(" ").status_code == 400 and person.consent().status_code == 200
    for fields, message in (
        ({"age": "old"}, "Please enter a number."),
        ({"age": "300"}, "from 5 to 120"),
        ({"gender": "unlisted"}, "Please fill this in."),
        ({"age": ""}, "Please fill this in."),
    ):
        reply = person.describe(**fields, email='"><script>')
        assert reply.status_code == 400 and message in reply.text
        assert 'value="&#34;&gt;&lt;script&gt;"' in reply.text
    assert "too long" in person.describe(email="x" * 1_001).text
    assert person.position() == {}


@pytest.mark.parametrize(
    "change", [{"response": "x" * 101}, {"response": None}, {"start_ms": -1}, {"typing_ms": "NaN"}, {"word": 2**70}]
)
def test_a_malformed_answer_is_refused(shared, change):
    person = Participant(shared).join()
    at = person.position()
    assert person.answer(**{"response": "x", "at": at} | change).status_code == 400
    assert person.web.post("answer", content=b'{"response": "\\ud800"}').status_code == 400
    assert person.web.post("answer", content=b"[" * 5_000).status_code == 413
    assert person.position() == at


@pytest.mark.slow
def test_rates_are_limited_by_participant_and_not_by_address(tmp_path):
    with Server(make_study(tmp_path)) as server:
        hasty, calm, researcher = Participant(server).join(), Participant(server).join(), server.researcher()
        assert any(hasty.request("GET", "position").status_code == 429 for _ in range(3_000))
        guesses = [calm.web.post("researcher", data={"password": f"guess {n}"}).status_code for n in range(12)]
        assert guesses == [401] * 10 + [429] * 2
        assert calm.finish() and Participant(server).join() and researcher.get("researcher").status_code == 200


@pytest.mark.slow
def test_without_a_password_the_researchers_page_is_off(tmp_path):
    with Server(make_study(tmp_path), password="") as server:
        web = server.client()
        assert web.post("researcher", data={"password": ""}).status_code == web.get("researcher").status_code == 403
        assert web.get("researcher-personal.csv").status_code == 403
        with pytest.raises(readgaze.ReadgazeError, match="Give another --port"):
            readgaze.cloze_serve(tmp_path, port=server.port)
    with pytest.raises(readgaze.ReadgazeError, match="too short"):
        readgaze.cloze_serve(tmp_path, password="admin")


@pytest.mark.slow
def test_sites_have_their_own_links_and_codes(tmp_path):
    settings = make_study(tmp_path, site=["São Paulo", "panel"]) / "settings.toml"
    own_code = '[sites."panel"]\ncompletion_code = "C1"\nreturn_url = "https://example.org/?cc={code}"'
    settings.write_text(settings.read_text("utf-8").replace('[sites."panel"]', own_code), "utf-8")
    with Server(tmp_path) as server:
        assert f"{server.address}?site=S%C3%A3o+Paulo" in server.log
        assert {Participant(server, query).page().status_code for query in ("", "site=other")} == {404}
        campus, panel = Participant(server, "site=são paulo").join(), Participant(server, "site=panel").join()
        assert panel.finish() == "C1" != campus.finish()
        assert "https://example.org/?cc=C1" in panel.page().text and "example.org" not in campus.page().text
    assert set(readgaze.cloze_export(tmp_path)["Site"]) == {"São Paulo", "panel"}


@pytest.mark.slow
def test_personal_data_stays_apart_and_can_be_erased(tmp_path):
    secrets = ["Unusual Name", "unusual@example.org", "unusual-id"]
    with Server(make_study(tmp_path)) as server:
        person = Participant(server, f"id={secrets[2]}").join(secrets[0], email=secrets[1])
        other = Participant(server).join("Other Name")
        assert person.finish(response="singular") and other.finish()
        exported = readgaze.cloze_export(tmp_path)
        responses = b"".join(path.read_bytes() for path in tmp_path.glob("responses.sqlite*")).decode("latin-1")
        everywhere = exported.write_csv() + responses + server.researcher().get("researcher").text
        assert not any(secret in everywhere for secret in secrets)
        assert all(secret.encode() in on_disk(tmp_path) for secret in secrets)

        reply = submit_erase_form(server.researcher(), secrets[2])
        assert f"Erased the personal data of {person.id}" in reply.text
        assert not any(secret.encode() in on_disk(tmp_path) for secret in secrets)
        assert readgaze.cloze_export(tmp_path).equals(exported) and person.download_pdf().status_code == 404

        readgaze.cloze_erase(tmp_path, person.id, answers=True)
        assert b"singular" not in on_disk(tmp_path)
        assert readgaze.cloze_export(tmp_path).equals(exported.filter(Participant_ID=other.id))
        assert readgaze.cloze_export(tmp_path, personal=True)["Consent_Name"].to_list() == ["Other Name"]
        assert Participant(server).join().finish()
    assert not any(secret in server.log for secret in secrets)
    assert (tmp_path / "personal.sqlite").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_a_question_that_becomes_personal_leaves_the_responses(tmp_path):
    with Server(make_study(tmp_path)) as server:
        Participant(server).join(age="61.125").finish(1)
    settings = tmp_path / "settings.toml"
    settings.write_text(settings.read_text("utf-8").replace("min = 5", "min = 5\npersonal = true"), "utf-8")
    assert "age" not in readgaze.cloze_export(tmp_path)
    with Server(tmp_path):
        assert not any(b"61.125" in path.read_bytes() for path in tmp_path.glob("responses.sqlite*"))
    assert readgaze.cloze_export(tmp_path, personal=True)["age"].to_list() == ["61.125"]


def finished_by_text(folder):
    return Counter(readgaze.cloze_export(folder).filter(Paragraph_Finished=1, Word_Number=2)["Text_ID"])


@pytest.mark.slow
def test_assignment_is_balanced_when_many_start_at_once(tmp_path):
    genres = ["news"] * 8 + ["science"] * 8 + ["story"] * 4
    texts = pl.DataFrame({"text": range(20), "content": [f"Text number{n}" for n in range(20)], "genre": genres})
    with Server(make_study(tmp_path, texts)) as server, ThreadPoolExecutor(20) as threads:
        people = list(threads.map(lambda _: Participant(server).join(), range(60)))
        for place in range(6):
            list(threads.map(lambda person, place=place: person.finish(place), people))
    counts = finished_by_text(tmp_path)
    # 15 each is not always reached, since the last participants may already have had the text that lags.
    assert len(counts) == 20 and sum(abs(number - 15) for number in counts.values()) <= 6


@pytest.mark.slow
def test_paragraphs_that_were_given_up_are_handed_out_again(tmp_path):
    with Server(make_study(tmp_path, TEXTS.drop("genre"), paragraphs=1, practice="")) as server:
        for person in [Participant(server).join() for _ in range(12)]:
            if person.position()["shown"] not in ("Owls", "Tides"):
                person.finish()
        assert finished_by_text(tmp_path) == dict.fromkeys(["vote", "rain", "ship", "café"], 2)
        with closing(sqlite3.connect(tmp_path / "responses.sqlite")) as db, db:
            db.execute("UPDATE paragraphs SET touched = touched - 600")  # the default `hold_minutes`
        assert all(Participant(server).join().finish() for _ in range(4))
    assert finished_by_text(tmp_path) == dict.fromkeys(WORDS, 2)


@pytest.mark.slow
def test_every_acknowledged_answer_survives_hard_kills(tmp_path):
    texts = {str(n): " ".join(["word"] * 400) for n in range(5)}
    acknowledged, over = [], threading.Event()

    def take_part(person):
        at = person.position()
        for number in itertools.count():
            while not over.is_set():
                with suppress(httpx.TransportError):
                    reply = person.answer(f"r{number}", at).raise_for_status().json()
                    acknowledged.append((person.id, at["place"], at["word"], f"r{number}"))
                    break
                time.sleep(0.05)
            if over.is_set() or not (at := reply)["word"]:
                return

    with Server(make_study(tmp_path, texts, practice="")) as server, ThreadPoolExecutor(8) as threads:
        running = [threads.submit(take_part, person) for person in [Participant(server).join() for _ in range(8)]]
        for goal in (100, 200, 300):
            while len(acknowledged) < goal and not any(one.done() for one in running):
                time.sleep(0.005)
            server.kill()
            server.start()
        over.set()
        assert [one.result() for one in running] == [None] * 8
    rows = readgaze.cloze_export(tmp_path).select("Participant_ID", "Paragraph_Order", "Word_Number", "Response").rows()
    assert len(acknowledged) >= 300 and set(acknowledged) <= set(rows)
    assert len({row[:3] for row in rows}) == len(rows) <= len(acknowledged) + 8


@pytest.mark.slow
def test_a_full_disk_is_an_error_until_there_is_room(tmp_path):
    with Server(make_study(tmp_path, {"only": "Last word"}, practice="")) as server:
        person, newcomer = Participant(server).join(), Participant(server)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        reply = person.answer("lost")
        assert reply.status_code == 503 and list(reply.json()) == ["problem"]
        assert "Thank you" not in person.page().text and person.position()["word"] == 2
        reply = newcomer.consent("Kept Name")
        assert reply.status_code == 503 and "could not save" in reply.text and "Kept Name" in reply.text
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert person.finish(response="saved") and newcomer.join()
    assert "cannot save" in server.log
    assert readgaze.cloze_export(tmp_path)["Response"].to_list() == ["saved"]
    with closing(sqlite3.connect(tmp_path / "responses.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.slow
def test_texts_may_be_added_and_withdrawn_but_not_changed_once_seen(tmp_path):
    with Server(make_study(tmp_path, {"a": "One two three"})) as server:
        person = Participant(server).join()
        person.finish(0)
        (tmp_path / "texts.csv").write_text("text,content\na,One two four\n")
        with pytest.raises(readgaze.ReadgazeError, match="text a has changed"):
            readgaze.cloze_serve(tmp_path, port=0)
        (tmp_path / "texts.csv").write_text("text,content\nA,One two three\n")
        with pytest.raises(readgaze.ReadgazeError, match="saw text A as a"):
            readgaze.cloze_serve(tmp_path, port=0)
        (tmp_path / "texts.csv").write_text("text;content\nb;Five six\n")
        edit(tmp_path, practice="Another practice paragraph")
        server.kill()
        server.start()
        assert person.finish() and Participant(server).join().finish()
    assert readgaze.cloze_export(tmp_path)["Word"].to_list() == ["two", "three", "six"]
