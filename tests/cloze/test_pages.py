"""The study in a real browser."""

import math
import re
import resource
from collections import Counter

import pytest
from playwright.sync_api import expect

import readgaze

from cloze_studies import PASSWORD, TEXTS, WORDS, Participant, Server, make_study

PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True, "is_mobile": True}
BY_START = {words[0]: text for text, words in WORDS.items()}


def opened(browser, address, **device):
    page = browser.new_context(**device).new_page()
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto(address)
    return page


def join(page):
    """By keyboard alone."""
    for keys in (["Tab", "N", "Tab", "Space"], ["Tab", "2", "5"]):
        with page.expect_navigation():
            for key in [*keys, "Enter"]:
                page.keyboard.press(key)
    expect(page.locator("#response")).to_be_focused()


def guess(page, response):
    shown = page.locator("#paragraph").text_content()
    page.keyboard.type(response)
    page.keyboard.press("Enter")
    expect(page.locator("#paragraph")).not_to_have_text(shown)


def next_paragraph(page):
    expect(page.locator("#continue")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.network
def test_from_consent_to_code_and_on_to_norms(browser, tmp_path):
    # Each types the word itself, in some disguise, or else something wrong.
    habits = [
        lambda word, number: word.upper(),
        lambda word, number: f"{word} and more" if number == 2 else "Über!",
        lambda word, number: "über" if number < 4 else "ação",
    ]
    typed, codes = {}, []
    with Server(make_study(tmp_path / "study", TEXTS.head(5))) as server:
        for habit in habits:
            page = opened(browser, server.address)
            join(page)
            expect(page.locator("h1")).to_have_text("Practice")
            guess(page, "practice")
            for place in range(1, 6):
                next_paragraph(page)
                expect(page.locator("h1")).to_have_text(f"Paragraph {place} of 5")
                text = BY_START[page.locator("#paragraph").text_content()]
                for number, word in enumerate(WORDS[text], 1):
                    if number > 1 and word != "—":
                        assert word not in page.locator("#paragraph").text_content().split()
                        guess(page, habit(word, number))
                        typed.setdefault((text, number), []).append(habit(word, number).split()[0].strip(".!").lower())
            next_paragraph(page)
            codes.append(page.locator("#code").text_content())
        with page.expect_download() as download:
            page.get_by_text("Your consent form").click()
        assert download.value.path().read_bytes().startswith(b"%PDF")

        page.goto(server.address + "researcher")
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("#totals")).to_contain_text("3 started, 3 finished. Answers: 42.")
        expect(page.locator("#sites")).to_contain_text(server.address)
        expect(page.locator("#paragraphs tbody td:nth-child(3)")).to_have_text(["3"] * 5)
        expect(page.locator("#participants tbody td:nth-child(5)")).to_have_text(codes[::-1])
        with page.expect_download() as download:
            page.click("a[href='researcher-responses.csv']")
        download.value.save_as(tmp_path / "export.csv")

    norms = readgaze.cloze_norms(tmp_path / "export.csv", texts=TEXTS.head(5), language="en", semantic=False).words
    assert norms.height == 20 and len(typed) == 14
    entropy = {}
    for row in norms.rows(named=True):
        if (text := row["Text_ID"], row["Word_Number"]) not in typed:
            assert (row["Total_Response_Count"], row["OrthographicMatch"]) == (0, None)
            continue
        counts = Counter(typed[text, row["Word_Number"]])
        cloze, bits = counts[row["Word"].strip(".")] / 3, -sum(n / 3 * math.log2(n / 3) for n in counts.values())
        expected = (3, len(counts), cloze, max(counts.values()) / 3, -math.log10(cloze))
        names = ["Total_Response_Count", "Unique_Count", "OrthographicMatch", "Certainty", "Surprisal"]
        assert [row[name] for name in names] == pytest.approx(expected)
        assert row["Entropy_reduction"] == (pytest.approx(bits - entropy[text]) if text in entropy else None)
        assert 0 < row["Time_to_Start"] < row["Total_time"] == pytest.approx(row["Time_to_Start"] + row["Typing_Time"])
        entropy[text] = bits


LONG = {"long": "<b>One</b> two three four five six seven eight nine ten"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Server(make_study(tmp_path_factory.mktemp("long"), LONG, practice="")) as server:
        yield server


def latest(server):
    table = readgaze.cloze_export(server.folder)
    return table.filter(Participant_ID=table["Participant_ID"][-1])


def test_every_interruption_resumes_at_the_right_word(browser, served):
    page = opened(browser, served.address)
    join(page)
    count, message = page.locator("#count"), page.locator("#message")
    expect(page.locator("#paragraph")).to_have_text("<b>One</b>")
    guess(page, "a")
    page.reload()
    expect(count).to_have_text("Word 3 of 10")
    page.go_back()
    expect(count).to_have_text("Word 3 of 10")

    page.fill("#response", "b")
    page.evaluate("task.requestSubmit(); task.requestSubmit()")
    expect(count).to_have_text("Word 4 of 10")

    other = page.context.new_page()
    other.goto(served.address)
    other.get_by_text("That was me").click()
    expect(other.locator("#response")).to_be_focused()
    guess(other, "c")
    guess(page, "too late")
    expect(message).to_contain_text("another window")
    expect(count).to_have_text("Word 5 of 10")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/answer?*", lose_the_reply, times=1)
    guess(page, "d")
    expect(message).to_be_empty()

    served.kill()
    page.keyboard.type("e\n")
    expect(message).to_contain_text("not saved yet")
    expect(count).to_have_text("Word 6 of 10")
    served.start()
    expect(count).to_have_text("Word 7 of 10", timeout=15_000)

    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    page.keyboard.type("f\n")
    expect(message).to_contain_text("could not save")
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    expect(count).to_have_text("Word 7 of 10")
    guess(page, "")

    other.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(other.locator("#count")).to_have_text("Word 8 of 10")
    assert latest(served).select("Word_Number", "Response").rows() == list(enumerate("abcdef", 2))


def test_times_come_from_the_browsers_clock_and_input_methods_work(browser, served):
    page = opened(browser, served.address)
    join(page)
    page.evaluate("window.now = 1e6; performance.now = () => now")
    guess(page, "first")
    session = page.context.new_cdp_session(page)
    page.evaluate("now += 1500")
    session.send("Input.imeSetComposition", {"text": "にほ", "selectionStart": 2, "selectionEnd": 2})
    session.send(
        "Input.dispatchKeyEvent", {"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 229, "text": "\r"}
    )
    session.send("Input.insertText", {"text": "日本"})
    expect(page.locator("#count")).to_have_text("Word 3 of 10")
    page.evaluate("now += 700")
    guess(page, "")
    page.keyboard.insert_text("cafe\u0301")
    guess(page, "")
    page.keyboard.type("?\n")
    expect(page.locator("#message")).to_have_text("Please type a word.")
    rows = latest(served).select("Response", "Time_to_Start", "Typing_Time").rows()
    assert rows[1:] == [("日本", 1.5, 0.7), ("café", 0, 0)]
    for name in ("autocomplete", "autocorrect", "spellcheck", "autocapitalize"):
        expect(page.locator("#response")).to_have_attribute(name, re.compile("off|false|none"))


@pytest.mark.parametrize(("language", "thanks"), [("de", "Vielen Dank!"), ("pt", "Agradecemos a sua participação!")])
def test_a_phone_in_another_language(browser, tmp_path, language, thanks):
    texts = {"one": "Donaudampfschifffahrtsgesellschaftskapitänsmütze gefunden"}
    with Server(make_study(tmp_path, texts, language, practice="")) as server:
        Participant(server).join()
        page = opened(browser, server.address, **PHONE)
        steps = [("[name=name]", "Zoë"), ("[name=age]", "30"), ("#response", "verloren")]
        for field, value in steps:
            page.fill(field, value)
            for box in page.locator("[type=checkbox]").all():
                box.tap()
            assert page.evaluate("document.documentElement.scrollWidth") == 320
            page.locator("main form button").tap()
        page.locator("#continue").tap()
        expect(page.locator("h1")).to_have_text(thanks)
        expect(page.locator("html")).to_have_attribute("lang", language)
