"""Shared computers, repeated requests and slow connections, in a real browser."""

import shutil
from contextlib import suppress

import pytest
from conftest import QUIET
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

import readgaze

from cloze_studies import PASSWORD, Participant, Server, make_study

TEXT = {"only": "One two three four"}
SECRET_LINK = "?site=lab&SESSION_ID=0123456789abcdef01234567&PROLIFIC_PID="
NEW_PARTICIPANT = "Start as a new participant"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Server(make_study(tmp_path_factory.mktemp("lab"), TEXT, site=["lab", "school"], practice="")) as server:
        server.link = f"{server.address}?site=lab"
        yield server


@pytest.fixture(scope="module")
def anonymous_lab(tmp_path_factory):
    texts = {"only": " ".join(f"paragraph{index}" for index in range(120))}
    with Server(make_study(tmp_path_factory.mktemp("anonymous"), texts, practice="", ask_name=False)) as server:
        yield server


@pytest.fixture(scope="module")
def caching_browser(browser):
    """Chromium with its back-forward cache, which Playwright disables, enabled for `no-store` pages too."""
    caching = browser.browser_type.launch(
        executable_path=shutil.which("chromium"),
        ignore_default_args=["--disable-back-forward-cache"],
        args=[*QUIET, "--enable-features=CacheControlNoStoreEnterBackForwardCache:level/restore-unless-cookie-change"],
    )
    yield caching
    caching.close()


@pytest.fixture
def context(caching_browser):
    with caching_browser.new_context(viewport={"width": 320, "height": 568}, has_touch=True, is_mobile=True) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
    assert not errors


def open_tab(context, url):
    page = context.new_page()
    page.goto(url)
    return page


def click_and_load(page, selector):
    with page.expect_navigation():
        page.click(selector)


def submit_form(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    for checkbox in page.locator("[name=_agree]").all():
        checkbox.check()
    click_and_load(page, "main form button")


def join_study(page, name=None):
    submit_form(page, **({"name": name} if name else {}))
    submit_form(page, age="30")


def answer_words(page, *responses):
    for response in responses:
        paragraph = page.locator("#paragraph").text_content()
        page.fill("#response", response)
        page.press("#response", "Enter")
        expect(page.locator("#paragraph")).not_to_have_text(paragraph)


def finish_study(page):
    answer_words(page, "a", "b", "c")
    click_and_load(page, "#continue")
    return page.locator("#code").text_content()


def leave_study(page):
    page.click("summary")
    click_and_load(page, f"text={NEW_PARTICIPANT}")


def read_history(page):
    """Go to each earlier history entry and reload it, which resubmits a form. Return the URLs and documents."""
    session, documents = page.context.new_cdp_session(page), []
    history = session.send("Page.getNavigationHistory")
    for entry in history["entries"][history["currentIndex"] - 1 : 0 : -1]:
        with suppress(PlaywrightError), page.expect_navigation(wait_until="commit"):  # the entry of a POST fails
            session.send("Page.navigateToHistoryEntry", {"entryId": entry["id"]})
        expect(page.locator("h1:visible")).to_have_count(1)
        documents.append(page.content())
        page.reload()
        documents.append(page.url + page.content())
    return documents


def get_responses(server, name):
    (participant,) = readgaze.cloze_export(server.folder, personal=True).filter(Consent_Name=name)["Participant_ID"]
    return readgaze.cloze_export(server.folder).filter(Participant_ID=participant)["Response"].to_list()


@pytest.mark.parametrize("handover", ["button", "link"])
def test_back_shows_nothing_of_a_participant_who_came_by_an_id_link(context, lab, handover):
    page = open_tab(context, f"{lab.address}{SECRET_LINK}first-{handover}")
    join_study(page, f"Ann {handover}")
    answer_words(page, "ann")
    if handover == "button":
        leave_study(page)
    else:
        page.goto(f"{lab.address}{SECRET_LINK}second")
    submit_form(page, name=f"Bob {handover}")
    second_url, documents = page.url, read_history(page)
    assert len(documents) >= 8 and "This page is closed" in documents[-1]
    assert not any(secret in document for secret in ("One two", "Ann", "first-") for document in documents)
    page.goto(second_url)
    submit_form(page, age="40")
    answer_words(page, "bob")
    assert (get_responses(lab, f"Ann {handover}"), get_responses(lab, f"Bob {handover}")) == (["ann"], ["bob"])


@pytest.mark.parametrize("presses_button", [True, False])
def test_a_rejected_questionnaire_is_not_shown_again(context, lab, presses_button):
    page = open_tab(context, lab.link)
    submit_form(page, name="Ann")
    submit_form(page, age="300", email="ann@example.org")
    expect(page.locator("[name=email]")).to_have_value("ann@example.org")
    submit_form(page, age="30")
    finish_study(page)
    if presses_button:
        leave_study(page)
    resubmitted = []
    page.on("request", lambda request: resubmitted.append(request.post_data or ""))
    documents = read_history(page)
    assert any("age=300" in body for body in resubmitted)
    assert len(documents) >= 6 and not any("ann@example.org" in document for document in documents)


def test_the_next_person_gets_neither_code_nor_pdf(context, lab):
    page = open_tab(context, lab.link)
    join_study(page, "Ann")
    code, pdf_url = finish_study(page), page.get_by_text("Your consent form").evaluate("link => link.href")
    page.reload()
    expect(page.locator("#code")).to_have_text(code)
    assert context.request.get(pdf_url).body().startswith(b"%PDF")
    page.goto(lab.link)
    expect(page.locator("h1")).to_have_text("Consent")
    assert not any(code in document for document in [page.content(), *read_history(page)])
    assert "This page is closed" in context.request.get(pdf_url).text()


def test_leaving_in_an_old_tab_does_not_end_the_next_participation(context, lab):
    old_tab = open_tab(context, lab.link)
    join_study(old_tab, "Ann")
    old_tab.route("**/position?*", lambda route: route.abort())  # the tab does not notice that it is closed
    page = open_tab(context, lab.link)
    expect(page.locator("h1")).to_have_text("Have you already started?")
    old_prompt = open_tab(context, lab.link)
    old_prompt.route("**/position?*", lambda route: route.abort())
    click_and_load(page, f"text={NEW_PARTICIPANT}")
    join_study(page, "Bob old tab")
    leave_study(old_tab)
    click_and_load(old_prompt, "#resume")
    expect(old_prompt.locator("h1")).to_have_text("This page is closed")
    assert finish_study(page) and get_responses(lab, "Bob old tab") == ["a", "b", "c"]


def test_an_old_tab_closes_when_it_is_viewed(context, lab):
    old_tab = open_tab(context, lab.link)
    submit_form(old_tab, name="Ann")
    old_tab.fill("[name=email]", "ann@example.org")
    join_study(open_tab(context, f"{lab.address}?site=school"), "Bob other site")
    old_tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(old_tab.locator("h1")).to_have_text("This page is closed")
    people = readgaze.cloze_export(lab.folder, personal=True)
    assert people.filter(Consent_Name="Bob other site").select("Site", "email").rows() == [("school", None)]


def test_a_double_tap_on_leaving_ends_on_the_consent_form(context, lab):
    page = open_tab(context, lab.link)
    join_study(page, "Ann")

    def send_twice(route):
        route.fetch()
        route.continue_()

    page.route("**/leave?*", send_twice)
    leave_study(page)
    expect(page.locator("h1")).to_have_text("Consent")
    join_study(page, "Bob double tap")
    assert finish_study(page)


@pytest.mark.parametrize("is_duplicate", [False, True])
def test_a_consent_tab_left_open_does_not_merge_anonymous_participants(context, anonymous_lab, is_duplicate):
    old_tab = open_tab(context, anonymous_lab.address)
    old_tab.route("**/position?*", lambda route: route.abort())
    page = open_tab(context, old_tab.url if is_duplicate else anonymous_lab.address)
    join_study(page)
    answer_words(page, "ann")
    submit_form(old_tab)
    expect(old_tab.locator("h1")).to_have_text("This page is closed")
    for _ in range(2):  # the second page asks whether the unfinished participation is theirs
        click_and_load(old_tab, f"text={NEW_PARTICIPANT}")
    join_study(old_tab)
    answer_words(old_tab, "bob")
    rows = readgaze.cloze_export(anonymous_lab.folder).tail(2)
    assert rows.select("Word_Number", "Response").rows() == [(2, "ann"), (2, "bob")]
    assert rows["Participant_ID"].n_unique() == 2


def test_a_page_restored_from_the_back_forward_cache_is_hidden_and_requested_again(context, lab):
    page = open_tab(context, lab.link)
    submit_form(page, name="Ann")
    page.fill("[name=email]", "ann@example.org")
    page.evaluate("addEventListener('pageshow', () => sessionStorage.setItem('hidden', document.body.hidden))")
    page.goto(f"{lab.address}researcher")
    page.evaluate("history.back()")
    expect(page.locator("[name=email]:visible")).to_have_value("")
    assert page.evaluate("sessionStorage.getItem('hidden')") == "true"


@pytest.mark.parametrize("exists", [True, False])
def test_reloading_the_researchers_page_does_not_repeat_an_erase(context, lab, exists):
    link = f"site=lab&id=erased-{exists}"
    if exists:
        Participant(lab, link).join().finish()
    page = open_tab(context, f"{lab.address}researcher")
    submit_form(page, password=PASSWORD)
    page.check("[name=answers]")
    submit_form(page, participant=f"erased-{exists}")
    expect(page.get_by_role("status")).to_contain_text("Erased all data" if exists else "There is no participant")
    Participant(lab, link).join(f"Returning {exists}").finish()
    page.reload()
    read_history(page)
    assert get_responses(lab, f"Returning {exists}") == ["the"] * 3


def test_a_prolific_participant_takes_part_once(context, tmp_path):
    with Server(make_study(tmp_path, TEXT, site="prolific", practice="", ask_name=False)) as server:
        link = f"{server.address}?site=prolific&SESSION_ID=0123456789abcdef01234567"
        page = open_tab(context, f"{link}&PROLIFIC_PID=5fab")
        join_study(page)
        code = finish_study(page)
        page.goto(f"{link}&PROLIFIC_PID=5fab")
        expect(page.locator("#code")).to_have_text(code)
        context.clear_cookies()
        for query, message in (
            ("", "does not contain your participant id"),
            ("&PROLIFIC_PID={{%PROLIFIC_PID%}}", "does not contain your participant id"),
            ("&PROLIFIC_PID=5FAB", "already been used"),
        ):
            page.goto(f"{server.address}?site=prolific{query}")
            expect(page.get_by_role("alert")).to_contain_text(message)


@pytest.mark.parametrize("first_status", [None, 503])
def test_keys_typed_during_a_slow_save_are_kept(context, lab, first_status):
    page, routes = open_tab(context, lab.link), []
    join_study(page, f"Typist {first_status}")
    page.route("**/answer?*", lambda route: routes.append(route), times=1)
    page.keyboard.type("first\nsec")
    expect(page.locator("#message")).to_contain_text("not saved yet")
    if first_status:
        routes[0].fulfill(status=first_status, json={"problem": "The disk is full."})
    else:
        routes[0].continue_()
    expect(page.locator("#count")).to_have_text("Word 3 of 4")
    page.keyboard.type("ond\n")
    expect(page.locator("#count")).to_have_text("Word 4 of 4")
    answer_words(page, "third")
    rows = readgaze.cloze_export(lab.folder).tail(3)
    assert rows["Response"].to_list() == ["first", "second", "third"]
    assert rows["Total_time"].is_null().to_list() == rows["Time_to_Start"].is_null().to_list() == [False, True, False]


def test_a_word_entered_during_a_save_is_neither_queued_nor_joined_to_the_next(context, lab):
    page, routes = open_tab(context, lab.link), []
    join_study(page, "Fast typist")
    page.route("**/answer?*", lambda route: routes.append(route), times=1)
    page.keyboard.type("first\nsecond\n")
    expect(page.locator("#message")).to_contain_text("not saved yet")
    routes[0].continue_()
    expect(page.locator("#count")).to_have_text("Word 3 of 4")
    page.keyboard.type("third")
    expect(page.locator("#response")).to_have_value("second third")
    assert get_responses(lab, "Fast typist") == ["first"]


def test_the_offline_message_is_on_a_phones_screen_late_in_a_paragraph(context, anonymous_lab):
    person = Participant(anonymous_lab, "id=phone&SESSION_ID=0123456789abcdef").join()
    for _ in range(100):
        person.answer("x")
    page = open_tab(context, anonymous_lab.address + person.link)
    page.set_viewport_size({"width": 320, "height": 280})  # the part above an on-screen keyboard
    answer_words(page, "online")
    context.set_offline(True)
    page.keyboard.type("offline\n")
    expect(page.locator("#message")).to_contain_text("No connection. Your answer is not saved yet")
    for selector in ("#message", "#response"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    context.set_offline(False)
    expect(page.locator("#count")).to_have_text("Word 104 of 120", timeout=15_000)
