import math
import random
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wordfreq import zipf_frequency

import readgaze
from readgaze.cloze.spellings import cleaned

from cloze_studies import answers, counted, plain_norms
from helpers import run, write
from language_models import Reference

CAT = {"t": "The cat — sat, “Quietly”. It purred."}


def row(table, number, *names):
    return table.filter(Word_Number=number).select(names).row(0)


def test_a_worked_example():
    norms = plain_norms(
        counted(
            *[("t", 2, "Cat", 1), ("t", 2, "cat!", 1), ("t", 2, "big dog", 2), ("t", 2, "end", 4)],
            *[("t", 4, "sat", 2), ("t", 4, "ran", 2), ("t", 5, "down", 3), ("t", 5, "...", 1), ("t", 7, "purred", 5)],
        ),
        CAT,
    )
    counts = ["Total_Response_Count", "Unique_Count", "OrthographicMatch", "IsModalResponse", "ModalResponse"]
    assert norms.words.select(*counts, "ModalResponseCount", "Certainty").rows() == [
        (0, 0, None, None, None, None, None),
        (8, 3, 0.25, 0, "end", 4, 0.5),
        (0, 0, None, None, None, None, None),
        (4, 2, 0.5, 1, "sat", 2, 0.5),
        (3, 1, 0, 0, "down", 3, 1),
        (0, 0, None, None, None, None, None),
        (5, 1, 1, 1, "purred", 5, 1),
    ]
    assert norms.words["Surprisal"].drop_nulls().to_list() == pytest.approx([0.60206, 0.30103, 0.90309, 0], abs=1e-5)
    assert norms.words["Entropy_reduction"].to_list() == [None, None, None, -0.5, -1, None, None]
    place = ["Word_Unique_ID", "Word", "Word_Cleaned", "Word_Length", "Sentence_Number", "Word_In_Sentence_Number"]
    assert row(norms.words, 5, *place) == ("UID_t_5", "“Quietly”.", "quietly", 7, 1, 5)
    assert norms.words["Word_Place_In_Sent"].to_list() == [1, 2, 3, 4, 4, 2, 4]
    zipf = zipf_frequency("cat", "en")
    assert row(norms.words, 2, "Freq_wordfreq_log", "Freq_wordfreq_fpm") == pytest.approx(
        (zipf, 10 ** (zipf - 3)), 1e-5
    )
    assert norms.responses.head(3).select(pl.exclude("Word_Unique_ID", "Source")).rows() == [
        ("t", CAT["t"], 2, 1, 2, "cat", response, number, 8, number / 8)
        for response, number in (("end", 4), ("big", 2), ("cat", 2))
    ]
    assert norms.cleaning["responses"].to_list() == [21, 2, 2, 0, 0, 0, 1, 0, 0, 20]


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        *[(" ÁGUA. ", "água"), ("a\u0301gua", "água"), ("Don’t", "don't"), ("Straße", "straße"), ("'=sum", "sum")],
        *[("well-known fact", "well-known"), ("cat,dog", "cat"), ("1,000", "1,000"), ("— yes", "yes"), ("?!", None)],
        *[("so--then", "so"), ("hm...ok", "hm"), ("dá-lo", "dá-lo"), ("NA", "na"), ("हिंदी", "हिंदी"), ("3.5", "3.5")],
    ],
)
def test_the_cleaned_form(typed, word):
    assert pl.select(cleaned(pl.lit(typed))).item() == word


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from([2, 4, 5]), st.sampled_from(["cat", "sat", "the", "a"])), min_size=1))
def test_counted_responses_give_what_single_ones_do(given_answers):
    single = plain_norms(answers(*((f"p{at}", "t", *one) for at, one in enumerate(given_answers))), CAT)
    together = plain_norms(counted(*(("t", *one, n) for one, n in Counter(given_answers).items())), CAT)
    assert single.words.equals(together.words) and single.responses.equals(together.responses)
    assert single.responses["Response_Proportion"].sum() == pytest.approx(len({n for n, _ in given_answers}))


def test_times_are_means_of_the_answers_that_count():
    table = answers(("a", "t", 2, "cat"), ("b", "t", 2, "dog"), ("c", "t", 2, "?"), ("a", "t", 2, "again"))
    table = table.with_columns(Time_to_Start=pl.Series([1, 2, 50, 50]), Typing_Time=pl.Series([0.5, 1.0, 50, 50]))
    norms = plain_norms(table, CAT)
    assert row(norms.words, 2, "Total_Response_Count", "Time_to_Start", "Typing_Time", "Total_time") == (
        2,
        1.5,
        0.75,
        2.25,
    )


ELEVEN = {"x": "Start " + "house " * 10, "y": "Start " + "water " * 10}


def paragraph(who, text, *odd):
    return [(who, text, n, odd[n - 2] if n - 2 < len(odd) else ELEVEN[text].split()[1]) for n in range(2, 12)]


@pytest.mark.slow
def test_suggestions_change_nothing_until_they_are_given_back(tmp_path, caplog):
    rows = paragraph("one", "x", "asdf", "huose") + paragraph("two", "x", "asdf", "qwert") + paragraph("two", "y")
    first = plain_norms(answers(*rows), ELEVEN, output=tmp_path / "n.csv")
    assert first.full["Response"].equals(first.full["Response_Cleaned"]) and not first.full["Excluded"].count()
    assert first.suggestions[:, :4].rows() == [("asdf", None, 1, 2), ("qwert", None, 1, 1), ("huose", "house", 0, 1)]
    assert "1 paragraph would be dropped" in caplog.text

    second = plain_norms(answers(*rows), ELEVEN, corrections=tmp_path / "n_suggestions.csv", output=tmp_path / "n.csv")
    dropped = second.full.drop_nulls("Excluded").select("Participant_ID", "Text_ID", "Excluded")
    assert dropped.rows() == [("two", "x", "random paragraph")] * 10  # one in ten is not over 10%
    assert second.words["OrthographicMatch"].head(3).to_list() == [None, 0, 1]
    assert second.suggestions.is_empty()


@pytest.mark.slow
def test_edited_suggestions_are_never_overwritten(tmp_path):
    table, path = answers(*paragraph("one", "x", "huose")), tmp_path / "n_suggestions.csv"
    for _ in range(2):
        plain_norms(table, ELEVEN, output=tmp_path / "n.csv")
    assert list(tmp_path.glob("*sugg*")) == [path]
    path.write_text(edited := path.read_text().replace(",house,", ",horse,"))
    plain_norms(table, ELEVEN, output=tmp_path / "n.csv")
    assert path.read_text() == edited and ",house," in (tmp_path / "n_suggestions_2.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "meant"),
    [
        ("en", {"recieve": "receive", "dont": "don't", "teh": "the", "thaw": None, "its": None}),
        ("pt", {"nao": "não", "coraçao": "coração", "cachoro": "cachorro", "esta": None}),
        ("de", {"fuer": "für", "warscheinlich": "wahrscheinlich", "schon": None}),
    ],
)
def test_what_is_suggested(language, meant):
    found = plain_norms(counted(*(("t", 2, word, 1) for word in meant)), CAT, language=language).suggestions
    assert dict(found[:, :2].rows()) == {word: other for word, other in meant.items() if other}


def test_corrections_as_people_type_them(tmp_path):
    table = counted(("t", 2, "Kat", 1), ("t", 2, "a cat", 1), ("t", 2, "a", 1), ("t", 2, "zzz", 1))
    sheet = write(tmp_path, "c.csv", "response;CORRECTION;is random\nKAT;Cat.;\na cat;cat;no\nzzz;;WAHR\n")
    full = plain_norms(table, CAT, corrections=sheet).full
    assert full.select("Response_Cleaned", "Is_RANDOM").rows() == [("cat", 0), ("cat", 0), ("a", 0), ("zzz", 1)]
    for rows, message in (("kat,cat,0\nKat,cut,0", "row 3: 'kat' is listed before"), ("kat,,maybe", "row 2: 'maybe'")):
        with pytest.raises(readgaze.ReadgazeError, match=message):
            plain_norms(table, CAT, corrections=write(tmp_path, "c.csv", f"Response,Correction,Is_RANDOM\n{rows}"))


def test_age_is_judged_by_participant_and_not_by_row():
    ages = {f"p{n}": 20 + n % 3 for n in range(12)} | {"old": 60}
    rows = [(who, "x", 2, "house") for who in ages if who != "old"] + paragraph("old", "x") + paragraph("old", "y")
    table = answers(*rows, ("unknown", "x", 2, "house"), Age=ages, email={"old": "old@example.org"})
    full = plain_norms(table, ELEVEN).full
    assert set(full.filter(Excluded="age")["Participant_ID"]) == {"old"} and full["Excluded"].count() == 20
    assert "email" not in full and not plain_norms(table, ELEVEN, age_sd=math.inf).full["Excluded"].count()


def test_a_slip_in_one_cell_or_a_year_of_birth_does_not_switch_off_the_age_rule(caplog):
    ages = {f"p{n}": 20 + n % 3 for n in range(12)} | {"old": 60, "born": 1998}
    table = answers(*(row for who in ages for row in paragraph(who, "x")), **{"Age (years)": ages})
    table = table.with_columns(table["Age (years)"].clone().scatter(0, 32), block=pl.col("Word_Number") % 2)
    full = plain_norms(table, ELEVEN).full
    assert set(full.filter(Excluded="age")["Participant_ID"]) == {"old"} and "block" not in full
    assert full["Age (years)"][0] == "20" and "participant p0 has Age (years) 32, 20" in caplog.text


def test_responses_to_another_word_are_left_out_and_uneven_counts_are_named(caplog):
    rows = [(2, "OLD", 20), (3, "woman", 20), (4, "said,", 20), (5, "no", 40)]
    table = counted(*(("t", *row) for row in rows)).with_columns(Word="Response")
    assert plain_norms(table, {"t": "The old man said no again"}).full["Word_Number"].to_list() == [2, None, 4, 5]
    assert "1 word with no responses: text t word 3." in caplog.text and "the last: text t word 5." in caplog.text


SLIPS = "Start w2 w3 w4 — w6 w7 w8 w9 w10 w11 w12 w13 w14--w15 " + " ".join(f"w{n}" for n in range(16, 40))


@pytest.mark.parametrize("labelled", [True, False])
def test_positions_that_slip_are_realigned(labelled, caplog):
    theirs = SLIPS.replace("— ", "").replace("--", " ").split()
    table = counted(*(("t", n, guess, 1) for n, word in enumerate(theirs, 1) for guess in (word, "the") if n > 1))
    table = table.with_columns(Word=pl.lit(pl.Series(theirs)).gather(pl.col("Word_Number") - 1)) if labelled else table
    norms = plain_norms(table, {"t": SLIPS})
    assert norms.words["OrthographicMatch"].to_list() == [None, 0.5, 0.5, 0.5, None] + [0.5] * 33
    assert norms.realigned.select("given", "number").rows() == [*((n, n + 1) for n in range(5, 14)), (14, None)]
    assert "9 positions numbered differently" in caplog.text and norms.full["Excluded"].count() == 2


def test_right_positions_stay_when_few_words_are_guessed():
    rng, words = random.Random(0), [f"w{n % 25}" for n in range(300)]
    rows = [("t", n, rng.choice(words[n - 1 : n + 1] * 2 + words[:25]), 1) for n in range(2, 301) for _ in range(8)]
    assert plain_norms(counted(*rows), {"t": " ".join(words)}).realigned.is_empty()


def test_labels_that_are_spoilt_repeated_or_of_another_text():
    texts = {"1": "We paid 90% of it back today", "2": "Another text altogether here"}
    rows = [("01", 2, "paid"), ("01", 3, "0.9"), ("01", 4, "of"), ("01", 4, "today"), ("01", 5, "it")]
    rows += [("2", 2, "paid"), ("2", 3, "nothing"), ("3", 2, "paid")]
    table = counted(*((text, n, word, 1) for text, n, word in rows)).with_columns(Word="Response")
    assert plain_norms(table, texts).full["Word_Number"].to_list() == [2, 3, 4, 7, 5, None, None, None]
    with pytest.raises(readgaze.ReadgazeError, match="fit none of the texts"):
        plain_norms(table.filter(Text_ID="2"), texts)
    with pytest.raises(readgaze.ReadgazeError, match="No Text_ID of the responses"):
        plain_norms(table, CAT)


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text", "number", "responses", "tags", "matches"),
    [
        ("en", "They wanted to swim there.", 4, ["walk", "play", "the", "swim"], ("VERB", "Verb"), (0.75, 0.75)),
        ("en", "They went for a swim there.", 5, ["walk", "play", "quick", "swim"], ("NOUN", "Noun"), (0.75, 0.75)),
        ("en", "We saw the dogs there.", 4, ["cats", "dog", "man", "children"], ("NOUN", "Noun"), (1, 0.5)),
        ("de", "Wir sehen den Hund dort.", 4, ["mann", "baum", "kleinen", "wagen"], ("NOUN", "Noun"), (0.75, 0.75)),
        ("pt", "Ela comprou uma casa ontem.", 3, ["a", "um", "para", "uma"], ("DET", "Article"), (0.75, 0.5)),
    ],
)
def test_responses_are_tagged_in_their_context(language, text, number, responses, tags, matches):
    table = counted(*(("t", number, word, 1) for word in responses))
    words = plain_norms(table, {"t": text}, language=language, tags=True).words
    assert row(words, number, "POS", "Word_POS", "POSMatch", "InflectionMatch") == (*tags, *matches)


def test_the_users_frequency_lists_fill_the_papers_columns(tmp_path):
    own = write(tmp_path, "mine.csv", "word,count\ncat,5\nthe,999995\n")
    words = plain_norms(counted(("t", 2, "cat", 1)), CAT, frequencies=[f"brwac={own}", own]).words
    names = ["Freq_brWaC_fpm", "Freq_brWaC_log", "Freq_mine_fpm"]
    assert row(words, 2, *names) == pytest.approx((5, math.log10(5) + 3, 5), 1e-5)
    assert row(words, 4, *names) == (None, None, None) and not words["Freq_Brasileiro_fpm"].count()


@pytest.mark.slow
def test_a_models_probability_leaves_out_punctuation(tiny):
    words = plain_norms(counted(("t", 2, "owls", 1)), {"t": "The owls hunt, nobody"}, model=tiny()).words
    reference = Reference(tiny())
    before, tokens = (reference.tokens(["The", "owls", "hunt"][:n]) for n in (2, 3))
    hunt = math.prod(reference.after(tokens[:n])[tokens[n]] for n in range(len(before), len(tokens)))
    hunt /= reference.after(before)[reference.starts].sum()
    owls = 2 ** -reference.scores(["The", "owls"], corrected=True)[1][0]
    assert words["LM_Probability"][1:3].to_list() == pytest.approx([owls, float(hunt)], rel=1e-3)
    assert words["LM_Surprisal"][1] == pytest.approx(-math.log10(owls), abs=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Text_ID,Response\nt,cat", "has no column Word_Number"),
        ("Text_ID,Word_Number,Response\nt,two,cat", "row 2: 'two' in Word_Number"),
        ("Text_ID,Word_Number,Response,Response_Count\nt,2,cat,-1", "row 2: Response_Count is negative"),
        ("Text_ID,Word_Number,Response\nt,2,?", "No response is left"),
    ],
)
def test_bad_responses_get_one_clear_error(tmp_path, content, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        plain_norms(write(tmp_path, "r.csv", content), CAT, output=tmp_path / "n.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["r.csv"]


def test_no_output_lands_on_an_input_or_a_strangers_file(tmp_path):
    source = write(tmp_path, "a_responses.csv", "Text_ID,Word_Number,Response\nt,2,cat")
    with pytest.raises(readgaze.ReadgazeError, match="is an input"):
        plain_norms(source, CAT, output=tmp_path / "a.csv")
    write(tmp_path, "b_full.csv", source.read_text())
    write(tmp_path, "b.csv", "my notes")
    with pytest.raises(readgaze.ReadgazeError, match="not from an earlier run"):
        plain_norms(source, CAT, output=tmp_path / "b.csv")


@pytest.mark.slow
def test_the_command_reads_a_messy_file_as_a_clean_one(tmp_path):
    write(tmp_path, "t.txt", "Ela bebeu água fria.", "cp1252")
    messy = "Cloze, March\r\n\r\ntext id;WORD NUMBER;response;Count;Typing time\r\n"
    messy += "t;3;Água;3;1,5\r\n;;;;\r\nt;3;null;1;0,5\r\n"
    write(tmp_path, "r.csv", messy, "utf-16")
    options = ["--texts", "t.txt", "--language", "pt-BR", "--no-tags", "--no-semantic", "-o", "n.tsv"]
    assert "4  kept" in run("cloze", "norms", "r.csv", *options, cwd=tmp_path).stdout
    assert row(pl.read_csv(tmp_path / "n.tsv", separator="\t"), 3, "OrthographicMatch", "Typing_Time") == (0.75, 1.25)


def test_ss_counts_for_the_texts_sharp_s():
    table = counted(*(("t", 2, typed, 1) for typed in ("STRASSE", "Straße", "strasse", "Gasse")))
    assert plain_norms(table, {"t": "Die Straße"}, language="de").words["OrthographicMatch"][1] == 0.75
