"""What a counter remembers of earlier words must never change a count or a spelling."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr import TermExtractor
from ssisexpr.terms._vocabulary import CAPACITY
from ssisexpr.terms.texts import pieces

from .helpers import scores

WORDS = """
the The a these are is saw runs Runs RUNS pump Pump pumps Pumps PUMPS city cities Cities geese
blorps Blorps BLORPS DVDs dvds U.S. US Mr. haven't haven’t don Café cafés water-pumps big 12
misunderstanding misunderstandings Misunderstandings . , ! !! ... — —— ' ’’ <b> example.com
"""
GLUED = st.tuples(st.sampled_from(WORDS.split()), st.sampled_from([" ", " ", " ", "", "\n\n"]))
ROWS = st.lists(GLUED.map("".join), max_size=12).map("".join)
OPTIONS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["noun", "phrase", "both"]),
        "score": st.sampled_from(["frequency", "tfidf"]),
        "min_frequency": st.just(1),
        **dict.fromkeys(["case_sensitive", "nested", "clean"], st.booleans()),
    }
)


def counted(extractor, texts, first_row=0):
    counter = extractor.counter(first_row, threads=1)
    counter.add(texts)
    return counter


@given(st.lists(ROWS, min_size=1, max_size=8), OPTIONS)
def test_rows_counted_together_agree_with_each_counted_afresh(rows, options):
    extractor = TermExtractor(**options)
    apart = [counted(extractor, [row], number).counts() for number, row in enumerate(rows)]
    assert counted(extractor, rows).scores() == extractor.finish(pa.concat_tables(apart), len(rows))


@given(st.lists(ROWS, min_size=1, max_size=8), OPTIONS)
def test_counting_by_id_agrees_with_listing_each_occurrence(rows, options):
    extractor = TermExtractor(**options)
    keys, _ = extractor._worker().locate(*next(pieces(rows)))
    counts = counted(extractor, rows).counts().to_pylist()
    expected = [row["Key"] for row in counts for _ in range(row["Frequency"])]
    assert sorted(keys.decode().split("\n")[:-1]) == sorted(expected)


def test_the_first_spelling_wins_when_rows_come_out_of_order():
    counter = TermExtractor()._worker()
    for row, text in [(9, "We saw the pump."), (5, "We saw the Pump."), (1, "We saw the pump.")]:
        counter.count(*next(pieces([text], row)))
    _, _, _, spellings, first_rows, *_ = counter.tally.export(0)
    assert (spellings, memoryview(first_rows).cast("q").tolist()) == (b"pump", [1])


@pytest.mark.parametrize("joint", [" ", None], ids=["one row", "many rows"])
def test_more_spellings_than_the_vocabulary_holds(joint):
    count = CAPACITY // 10 + 500
    rows = [
        f"We saw the steel pumps. {', '.join(str(10 * row + k) for k in range(10))}!"
        for row in range(count)
    ]
    found = scores([joint.join(rows)] if joint else rows, kind="both", min_frequency=2, threads=1)
    assert found == {"pump": count, "steel": count, "steel pump": count}


@pytest.mark.parametrize("size", [15, 16, 17, 255, 256, 257])
def test_words_that_differ_only_in_their_last_letter(size):
    words = ["z" * (size - 1) + last for last in ["", "t", "k", "tk"]]
    found = scores([f"We saw the big {word} there." for word in words * 2], kind="both")
    assert found == {term: 2 for word in words for term in (word, f"big {word}")}


@pytest.mark.parametrize("before", range(248, 258))
def test_a_phrase_runs_on_from_one_passage_to_the_next(before):
    assert scores(["and " * before + "the big steel pump"], kind="phrase") == {"big steel pump": 1}
