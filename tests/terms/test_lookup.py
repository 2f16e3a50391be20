import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr import TermLookup, extract_terms, singularize
from ssisexpr.limits import MAX_TERM_TOKENS
from ssisexpr.terms.lookup import TOTALS

from . import twin
from .helpers import found, some_texts

WORDS = ["ice", "Ice", "cream", "creams", "mouse", "mice", "Mice", "C", "été", "Été", "NET"]
GLUE = [" ", " ", " ", " ", "#", "# ", " .", ". ", "+", " + ", "'s ", "’s "]
PHRASES = st.builds(
    lambda lead, parts, end: (
        lead + "".join(word + glue for word, glue in parts[1:]) + parts[0][0] + end
    ),
    st.sampled_from(["", "", "", "."]),
    st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GLUE)), min_size=1, max_size=3),
    st.sampled_from(["", "", "", "#"]),
)


@settings(max_examples=max(200, settings().max_examples))
@given(st.data(), st.booleans(), st.sampled_from(["longest", "shortest", "all"]))
def test_lookup_agrees_with_its_twin(data, case_sensitive, overlap):
    terms = data.draw(st.lists(PHRASES, min_size=1, max_size=8))
    parts = st.sampled_from(terms + WORDS).flatmap(
        lambda part: st.sampled_from([part, part.title()])
    )
    glued = st.tuples(parts, st.sampled_from([*GLUE, "\n", "\n\n"])).map("".join)
    texts = data.draw(st.lists(st.none() | st.lists(glued, max_size=8).map("".join), max_size=3))
    expected = twin.look_up(terms, texts, singularize, case_sensitive, overlap)
    assert found(terms, texts, case_sensitive=case_sensitive, overlap=overlap) == expected


@pytest.mark.parametrize(
    ("overlap", "terms"),
    [
        ("longest", ["ice cream"]),
        ("shortest", ["cream", "ice"]),
        ("all", ["cream", "ice", "ice cream"]),
    ],
)
def test_overlap(overlap, terms):
    rows = found(["ice", "cream", "ice cream"], ["2 ice creams"], overlap=overlap)
    assert rows == [[0, term, 1] for term in terms]


@pytest.mark.parametrize(
    ("term", "matching", "others"),
    [
        ("C#", ["c#", "(C#)", "C#."], ["C", "C++", "C #"]),
        (".NET", [".net", "ASP.NET"], ["net", "end. Net"]),
        ("AT&T", ["at&t's"], ["AT & T", "AT T"]),
        ("McDonald's", ["MCDONALD’S"], ["McDonald", "McDonalds"]),
        ("O'Brien", ["o’brien"], ["Brien"]),
        ("U.S. Army", ["US army", "U.S.Army"], ["US. Army"]),
        (
            "ice cream",
            ["ice\r\ncream", "ice\u00a0 cream", "ice- cream"],
            ["ice\n \ncream", "ice\0cream"],
        ),
        ("café", ["CAFE\u0301", "cafe\u0301s"], ["cafe"]),
        ("Москва", ["МОСКВА"], ["Москвах"]),
        ("οδός", ["ΟΔΌΣ"], []),
        ("Straße", ["STRAẞE"], ["Strasse"]),
        ("KPI", ["KPIs", "kpis"], ["KPIes"]),
        ("blorpy", ["blorpies"], []),
        ("field-mouse", ["field-mice"], ["mice"]),
        ("IT", ["it"], ["its"]),
        ("WA", ["wa"], ["was"]),
        ("new", ["New"], ["news"]),
        ("s", ["s"], ["cat's"]),
        ("a" * 40 + "b", ["A" * 40 + "B"], ["a" * 41, "a" * 20 + "b" + "a" * 19 + "b"]),
        ("tank\0\0", ["tank"], []),
    ],
)
def test_what_a_term_matches(term, matching, others):
    assert found([term], matching + others) == [[row, term, 1] for row in range(len(matching))]


def test_no_match_runs_from_row_to_row():
    assert found(["ice cream", "ice\0cream"], ["ice", "cream", "ice ", " cream"]) == []


def test_case_sensitive_plurals_and_openings():
    texts = ["two IDs, IDS; ids", "Mice ran. The Mice and the MICE", "Apples. An apple. An Apple"]
    assert found(["ID", "mouse", "apple", "Apple"], texts, case_sensitive=True) == [
        [0, "ID", 2],
        [1, "mouse", 1],
        [2, "apple", 1],
        [2, "Apple", 2],
    ]


def test_the_first_of_repeated_terms_counts():
    assert found([" Pump ", None, "", "pump", "PUMP"], ["pump"]) == [[0, "Pump", 1]]


def test_many_terms_in_a_long_row_come_in_order():
    terms = [f"w{number}x next" for number in range(3000)]
    rows = found(terms, ["", " ".join(terms * 2)])
    assert rows == [[1, term, 2] for term in sorted(terms)]


def test_many_terms_that_start_with_one_word():
    terms = [f"error e{number}x" for number in range(0, 2000, 2)]
    texts = [f"an error e{number}x" for number in range(2000)]
    assert found(terms, texts) == [[2 * k, term, 1] for k, term in enumerate(terms)]


def test_terms_of_every_length_come_out_as_sound_arrow_text():
    terms = [letter * size for size in range(1, 50) for letter in "zé"]
    table = TermLookup(terms).lookup(terms)
    table.validate(full=True)
    assert table["Term"].to_pylist() == terms
    assert TermLookup(terms).totals(["none"]) == TOTALS.empty_table()


def test_matches_too_large_for_one_arrow_array_are_refused():
    with pytest.raises(ssisexpr.LimitError, match="limit of 2 GiB"):
        TermLookup(["ice" + " " * 2**20 + "cream"]).lookup(["ice cream"] * 2048)


@pytest.mark.parametrize("overlap", ["longest", "all"])
def test_the_longest_term_is_found_across_refills(overlap):
    term = " ".join(["ab"] * MAX_TERM_TOKENS)
    count = 50 if overlap == "longest" else 49 * MAX_TERM_TOKENS + 1
    assert found([term], [" ".join([term] * 50)], overlap=overlap) == [[0, term, count]]


@pytest.mark.parametrize("tokens", [MAX_TERM_TOKENS + 1, 100_000])
def test_a_longer_term_is_refused(tokens):
    with pytest.raises(ssisexpr.LimitError, match="128 words and marks"):
        TermLookup(["ab " * tokens])


@pytest.mark.parametrize("terms", [[], [None, "", " "]])
def test_an_empty_list_is_refused(terms):
    with pytest.raises(ssisexpr.InputError, match="list of terms is empty"):
        TermLookup(terms)


def test_wrong_options_are_named():
    with pytest.raises(ssisexpr.Error, match="overlap must be one of 'longest'"):
        TermLookup(["a"], overlap="first")
    with pytest.raises(ssisexpr.Error, match="threads must be a whole number"):
        TermLookup(["a"]).lookup(["a"], threads=0)


@pytest.mark.usefixtures("tiny_pieces")
def test_threads_and_totals_agree():
    terms, texts = ["valve", "pump", "water tank", "hose"], some_texts(300)
    rows = found(terms, texts, threads=1)
    assert found(terms, texts, threads=5) == rows
    sums = {term: sum(n for _, other, n in rows if other == term) for term in terms[:3]}
    totals = TermLookup(terms).totals(texts, threads=3).to_pydict()
    assert dict(zip(*totals.values(), strict=True)) == sums
    assert totals["Frequency"] == sorted(sums.values(), reverse=True)


def test_pickling_keeps_the_options():
    lookup = pickle.loads(pickle.dumps(TermLookup(["Ice", "Ice tea"], True, "all")))
    assert lookup.lookup(["Ice tea, ice"])["Term"].to_pylist() == ["Ice", "Ice tea"]


def test_extracted_terms_can_be_looked_up():
    texts = some_texts(50)
    terms = extract_terms(texts, kind="both")
    totals = TermLookup(terms, overlap="all").totals(texts)
    assert sorted(totals["Term"].to_pylist()) == sorted(terms["Term"].to_pylist())


def test_an_acronym_takes_a_small_s_even_where_that_spells_another_word():
    texts = ["Two PCs and old CVs", "its DAGs", "ITs", "the news leaves"]
    terms = ["pc", "old CV", "DAG", "IT", "new", "leave", "leaf"]
    assert [row[:2] for row in found(terms, texts)] == [
        [0, "old CV"],
        [0, "pc"],
        [1, "DAG"],
        [2, "IT"],
        [3, "leaf"],
    ]
    assert found(["PC", "PCs"], ["PCs"]) == [[0, "PCs", 1]]
