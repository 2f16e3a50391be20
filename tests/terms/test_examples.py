import pytest

import ssisexpr
from ssisexpr import extract_terms

from .helpers import scores, some_texts


def examples(texts, count=2, **options):
    table = extract_terms(texts, min_frequency=1, examples=count, **options)
    return {term: rest for term, _, *rest in (row.values() for row in table.to_pylist())}


def test_examples_are_the_first_different_texts_where_the_term_was_counted():
    texts = ["They book it.", "A book, a book.", None, "A book, a book.", "Two Books", "My book"]
    assert extract_terms(iter(texts), examples=2).to_pylist() == [
        {"Term": "book", "Score": 6, "Example1": "A book, a book.", "Example2": "Two Books"}
    ]


def test_a_rare_term_has_nulls_and_no_term_has_no_rows():
    assert examples(["the geese"], 3) == {"goose": ["the geese", None, None]}
    assert extract_terms([], examples=1).column_names == ["Term", "Score", "Example1"]


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("case_sensitive", [False, True])
def test_every_term_has_its_examples_on_any_number_of_threads(case_sensitive):
    texts, options = some_texts(100), {"kind": "both", "case_sensitive": case_sensitive}
    shown = examples(texts, threads=1, **options)
    assert shown == examples(texts, threads=3, **options)
    same = str if case_sensitive else str.lower
    for term, found in shown.items():
        holding = [
            t for t in dict.fromkeys(texts) if same(term) in map(same, scores([t], **options))
        ]
        assert found == [*holding, None][:2]


@pytest.mark.parametrize("clean", [False, True])
def test_a_long_text_is_cut_to_the_words_around_the_term(clean):
    filler = "<p>Él is here, and so are we.</p>\n" * 100
    texts = ["We are.", f"{filler}The steel valves broke. {filler}"]
    first, second = examples(texts, kind="phrase", clean=clean)["steel valve"]
    assert (first[0], first[-1], second) == ("…", "…", None)
    assert "The steel valves broke." in first
    assert len(first) < 400
    assert ("<p>" in first) != clean


@pytest.mark.parametrize("count", [-1, 1.5, 101])
def test_a_wrong_number_is_refused(count):
    with pytest.raises(ssisexpr.Error, match="examples"):
        extract_terms(["a dog"], examples=count)


def test_an_excerpt_never_starts_as_a_formula():
    text = "<p>=1+1 is the pump.</p>" + " It is so." * 200
    (example,) = examples([text], 1, clean=True)["pump"]
    assert example.startswith("… =1+1 is the pump.")
