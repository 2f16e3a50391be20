import csv
import math
import pickle
from pathlib import Path

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import TermExtractor, extract_terms
from ssisexpr.terms.extraction import COUNTS, SCORES
from tools.tagger import leading
from tools.tagger.quality import measure

from .helpers import scores, some_texts


def test_context_decides_the_tag():
    assert scores(["They book a room.", "She read the book.", "We will watch it."]) == {
        "book": 1,
        "room": 1,
    }


def test_a_leading_word_is_a_command_or_a_noun_by_what_follows():
    assert scores(["Update billing address"], kind="phrase") == {"billing address": 1}
    assert "update" in scores(["Update failed on restart"])
    taken_for_nouns = leading.measure(Path(__file__).with_name("tickets.tsv"))
    assert taken_for_nouns["command"] <= 15
    assert taken_for_nouns["noun"] >= 90


@pytest.mark.parametrize("change", [str.lower, str.upper, str.title])
def test_letter_case_does_not_mislead_the_tagger(change):
    found = scores([change("How to replace the batteries in a smoke alarm")], kind="both")
    assert sorted(map(str.lower, found)) == ["alarm", "battery", "smoke", "smoke alarm"]


@pytest.mark.parametrize(
    ("text", "options", "terms"),
    [
        ("We installed SQL Server 2019 there.", {"kind": "phrase"}, ["SQL Server"]),
        ("She bought 12 green apples.", {"kind": "phrase"}, ["12 green apple"]),
        ("We read the sales reports.", {"kind": "phrase"}, ["sales report"]),
        ("The sailor's boat sank.", {"kind": "phrase"}, []),
        ("Someone lost something, and nobody saw the key.", {}, ["key"]),
        ("She found a small wooden box.", {"kind": "both", "max_length": 2}, ["box"]),
        (
            "The dog is under the kitchen table.",
            {"kind": "both", "nested": False},
            ["dog", "kitchen table"],
        ),
        ("We use DBATools, SSRS and two DVDs.", {}, ["DBATools", "DVD", "SSRS"]),
        ("I said the haven't and the don’t.", {}, []),
        ("The geese and the mice left.", {}, ["goose", "mouse"]),
        ("Garden Tools for the Winter", {"kind": "phrase"}, ["Garden Tool"]),
        ("Garden tools are in the shed", {"kind": "phrase"}, ["garden tool"]),
        ("Flights to Chicago", {}, ["Chicago", "flight"]),
        ("We saw that these Blorps are cheap.", {"case_sensitive": True}, ["Blorps"]),
        ("We saw that these blorps are cheap.", {"case_sensitive": True}, ["blorp"]),
        ("We met O’Brien and O'Brien.", {"case_sensitive": True}, ["O’Brien"]),
    ],
)
def test_inferred_rules(text, options, terms):
    assert sorted(scores([text], **options)) == terms


@pytest.mark.parametrize(
    ("exclude", "options", "gone"),
    [
        (["WATER"], {}, ["water", "cold water", "water filter"]),
        (["WATER"], {"case_sensitive": True}, []),
        (["filters"], {}, ["filter", "water filter"]),
        (["sale"], {}, ["sale", "sales report"]),
        (["water/filter", "", None, "?"], {}, ["water filter"]),
    ],
)
def test_exclusions(exclude, options, gone):
    texts = [
        "We drank cold water by the waterfall.",
        "Send the water filter and the sales reports.",
    ]
    before = scores(texts, kind="both", **options)
    assert set(gone) <= before.keys()
    kept = {term: score for term, score in before.items() if term not in gone}
    assert scores(texts, kind="both", exclude=exclude, **options) == kept


def test_tfidf_counts_empty_rows_and_keeps_a_score_of_zero():
    assert scores(["The dog saw a dog.", None, ""], score="tfidf") == {
        "dog": pytest.approx(2 * math.log(3))
    }
    assert scores(["The dog slept."], score="tfidf") == {"dog": 0}


def test_order_is_by_score_and_then_term():
    texts = ["The zebra saw the zebra, the owl and the cat."]
    assert list(scores(texts)) == ["zebra", "cat", "owl"]


@pytest.mark.parametrize("texts", [[], [None, ""], pa.nulls(3), pa.array([], pa.string())])
def test_no_text_gives_an_empty_table(texts):
    assert extract_terms(texts, score="tfidf", exclude=["a"]) == SCORES.empty_table()


def test_no_phrase_runs_from_row_to_row():
    assert scores(["the kitchen", "table"] * 3, kind="phrase") == {}


def test_a_phrase_outlasts_the_pieces_that_a_long_sentence_is_tagged_in():
    text = "the steel pump and " * 1500
    assert scores([text], kind="phrase") == {"steel pump": 1500}
    assert scores(["pump " * 3000], kind="phrase") == {}


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("case_sensitive", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_threads_batches_and_partitions_give_one_result(seed, case_sensitive):
    texts = some_texts(200, seed)
    options = {"kind": "both", "score": "tfidf", "min_frequency": 30, "exclude": ["steel"]}
    options["case_sensitive"] = case_sensitive
    expected = extract_terms(texts, **options, threads=1)
    assert len(expected) > 3
    assert extract_terms(iter(texts), **options, threads=4) == expected

    extractor = pickle.loads(pickle.dumps(TermExtractor(**options)))
    running, partitions = extractor.counter(threads=3), []
    for number in range(10):
        part = texts[20 * number : 20 * number + 20]
        running.add(part)
        running.scores()
        partitions.append(extractor.counter(first_row=number << 33))
        partitions[-1].add(part)
    assert running.scores() == expected
    counts = pa.concat_tables(partition.counts() for partition in reversed(partitions))
    assert extractor.finish(counts, sum(partition.rows for partition in partitions)) == expected


def test_partial_counts():
    counter = TermExtractor().counter(first_row=10)
    counter.add([None, "We signed the Contract.", "The contract replaced a contract."])
    assert counter.counts().to_pylist() == [
        {"Key": "contract", "Term": "Contract", "FirstRow": 11, "Frequency": 3, "Rows": 2}
    ]
    assert TermExtractor().finish(COUNTS.empty_table(), 0) == SCORES.empty_table()


def test_a_counter_that_failed_gives_no_partial_answer():
    counter = TermExtractor().counter()
    with pytest.raises(ssisexpr.InputError):
        counter.add(["a dog", 5])
    with pytest.raises(ssisexpr.Error, match="earlier call"):
        counter.scores()


@pytest.mark.parametrize(
    "option",
    [{"kind": "verb"}, {"score": 1}, {"min_frequency": -1}, {"max_length": 0}, {"threads": 1.5}],
)
def test_wrong_options_are_named(option):
    with pytest.raises(ssisexpr.Error, match=f"{next(iter(option))} must be"):
        extract_terms(["a dog"], **option)


def test_published_article_titles(outside):
    with open(outside / "data/article-titles.csv", encoding="utf-8", newline="") as file:
        titles = [row[0] for row in csv.reader(file)][1:]
    nouns, phrases = scores(titles), scores(titles, kind="phrase")
    assert (list(nouns)[:2], nouns["BI"]) == (["SQL", "Server"], 13)
    assert (next(iter(phrases)), phrases["Azure Data Studio"]) == ("SQL Server", 4)
    assert "Power BI Desktop" in phrases


def test_quality_on_the_treebank(outside):
    f1 = measure(outside / "data/ewt-dev.conllu", ["as written", "Title Case"])
    for kind, least in [("noun", 94.0), ("phrase", 93.0)]:
        assert f1["as written"][kind].f1 >= least
        assert f1["Title Case"][kind].f1 >= f1["as written"][kind].f1 - 0.5
