"""Every way to hand over texts gives the result of a plain list."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import TermLookup

from .helpers import found, scores, some_texts

TERMS = ["pump", "water tank", "café", "O'Brien"]
FORMS = {
    "generator": lambda texts: (text for text in texts),
    "numpy": lambda texts: np.array([text or "" for text in texts]),
    "string": pa.array,
    "large_string": lambda texts: pa.array(texts, pa.large_string()),
    "string_view": lambda texts: pa.array(texts, pa.string_view()),
    "dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "null in dictionary": lambda texts: pa.array(texts).dictionary_encode("encode"),
    "slice": lambda texts: pa.array(["pump"] * 3 + texts + ["pump"])[3:-1],
    "sliced view": lambda texts: pa.array(["pump"] * 3 + texts, pa.string_view())[3:],
    "chunks": lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.string()),
    "arrays": lambda texts: (pa.array([text]) for text in texts),
    "table": lambda texts: pa.table({"Text": texts}),
    "stream": lambda texts: pa.table({"Text": texts}).to_reader(9),
    "polars": pl.Series,
    "polars frame": lambda texts: pl.DataFrame({"Text": texts}),
    "polars categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "pandas": pd.Series,
    "pandas objects": lambda texts: pd.Series([t or np.nan for t in texts], dtype=object),
    "pandas NA": lambda texts: list(pd.Series(texts, dtype="string")),
    "pandas categorical": lambda texts: pd.Series(texts, dtype="category"),
    "pandas frame": lambda texts: pd.DataFrame({"Text": texts}, index=[7] * len(texts)),
    "polars objects": lambda texts: pl.Series(texts, dtype=pl.Object),
    "duckdb": lambda texts: duckdb.from_arrow(pa.table({"Text": texts})),
}


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms_agree(form):
    texts = [*some_texts(40), "a pump"]
    assert found(TERMS, form(texts)) == found(TERMS, texts)
    assert scores(form(texts), score="tfidf") == scores(texts, score="tfidf")
    assert found(form(TERMS), texts) == found(TERMS, texts)


def test_a_lone_surrogate_is_a_boundary():
    texts = ["water\udc00tank pump\ud800"]
    assert found(TERMS, texts) == found(TERMS, pd.Series(texts, dtype=object)) == [[0, "pump", 1]]
    for dtype in (object, "string[python]"):
        assert found(TERMS, pd.Series(texts, dtype=dtype)) == [[0, "pump", 1]]
        assert found(TERMS, pd.DataFrame({"Text": texts}, dtype=dtype)) == [[0, "pump", 1]]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("a pump", "must be a list or a column of texts, not str"),
        (None, "not NoneType"),
        (["a", None, 12], "row 2 is int, not text: 12"),
        ([b"pump"], "row 0 is bytes"),
        ({"Text": ["pump"]}, "not dict"),
        (np.array("pump"), "not ndarray"),
        (pd.DataFrame({"Text": ["pump", 1]}), "row 1 is int"),
        (pd.Series(["pump", 1], dtype="category"), "row 1 is int"),
        (pd.Series([1j]), "row 0 is complex"),
        (pa.array([1, 2]), "a column of int64, not text"),
        (pl.Series([1.5]), "a column of double, not text"),
        (pa.table({"A": ["x"], "B": ["y"]}), "a table with the columns A, B"),
        ([pa.array(["x"]), "y"], "mixes Arrow arrays with str"),
    ],
)
def test_what_is_not_text_is_named(texts, message):
    with pytest.raises(ssisexpr.Error, match=message):
        TermLookup(TERMS).lookup(texts)
    with pytest.raises(ssisexpr.Error, match=message):
        TermLookup(texts)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("threads", [1, 3])
def test_an_endless_input_is_read_only_as_needed(threads):
    def endless():
        for row in range(1000):
            yield f"pump {row}"
        pytest.fail("read far ahead")

    assert next(TermLookup(TERMS).batches(endless(), threads))["Row"][0].as_py() == 0


def test_columns_need_only_pyarrow_and_numpy():
    program = """
import sys

class OnlyThose:
    def find_spec(self, name, path, target=None):
        known = {"ssisexpr", "pyarrow", "numpy", *sys.stdlib_module_names}
        if path is None and name not in known and not name.startswith("_"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, OnlyThose())
import pyarrow, ssisexpr

table = pyarrow.table({"Text": ["We saw the pumps.", "We saw a pump."]})
terms = ssisexpr.extract_terms(table, column="Text", exclude=["valve"], examples=1)
lookup = ssisexpr.TermLookup(terms)
print(len(lookup.lookup(table, column="Text")), lookup.totals(table).to_pylist())
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "2 [{'Term': 'pump', 'Frequency': 2}]\n"
