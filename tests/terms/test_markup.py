import pickle

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisexpr import TermExtractor, TermLookup, tokenize
from ssisexpr.terms._scanner import cleaned
from ssisexpr.terms.markup import MarkupGauge

from . import twin
from .helpers import found, scores

ADDRESSES = [*"..@:/-+_?,)a1é ", "://", "www.", ".com", ".UK", "mailto:", "http", "—", "中", "|"]
ADDRESSES += ["'", "a'a", "@a.de", "&nbsp;", "]("]
HTML = [
    *"<<>>/=\"' \n\r!?&;#a\0",
    "<b",
    "<div",
    "<!--",
    "-->",
    "<style>",
    "</STYLE>",
    "&amp",
    "&#39",
]
MARKDOWN = [*'``()]] \n"a~', "](", ' "', "```", "~~~", "\n~~~"]


def mixes(parts):
    return st.lists(st.sampled_from(parts), max_size=30).map("".join)


@settings(max_examples=max(1000, settings().max_examples))
@given(mixes(ADDRESSES) | mixes(HTML) | mixes(MARKDOWN) | mixes(ADDRESSES + HTML + MARKDOWN))
def test_cleaning_agrees_with_its_twin(text):
    assert cleaned(text.encode()).decode() == twin.clean(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("see https://example.com/a_(b)?q=1&r=é#top, then", "see then"),
        ("wait...git+ssh://host/repo now", "wait now"),
        (
            "at WWW.example.de/shop or example.co.uk or example.com.au:80/x",
            "at or example co uk or",
        ),
        ("ask josé.doe+x@mail.example.io or <mailto:a@b.c?subject=hi> now", "ask or now"),
        ("ask sean.o'brien@example.com or 'ann@example.com'", "ask or"),
        ('[https://x.de](a.png "Our logo") or https://x.de/a&nbsp;valve', "or valve"),
        ('<p class="a>b">one<br/>two</p><img width=5\n alt=x><td nowrap>', "one two"),
        ("<!DOCTYPE html PUBLIC x><style>p {color: red}</style>a<!-- <b>c</b> -->d", "a d"),
        ("fish&nbsp;&amp;&#160;chips don&#39;t", "fish chips don"),
        ('![logo](img/a_(1).png "Our logo") and [docs](../docs.md)', "logo and docs"),
        ("run `make all` or ``a ` b``\n```sh\nrm x\n```\nnow\n~~~\ncode\n~~~", "run or now"),
    ],
)
def test_what_is_left_out(text, words):
    assert tokenize(cleaned(text.encode()).decode()) == words.split()
    assert cleaned(text.encode()).decode() == twin.clean(text)


@pytest.mark.parametrize(
    "text",
    [
        "README.md, ASP.NET and socket.io need pandas@2.1.4, says @bob at 10:30.",
        "if a<b and c>d, or x < 3 > y",
        "When qty<limit it stops.\n\nSet mode=2 in the panel.\r\n\r\n> Thanks",
        "R&D; AT&T said",
        "see [1](the report), I don`t and won`t",
        "Title\n~~~~~\ntext\n\nOther\n~~~~~",
        "<img src=x never closed, <!-- nor this, ``` nor `this",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert cleaned(text.encode()).decode() == text


def test_markup_is_a_boundary_and_stays_by_default():
    texts = ["The water <b>pump</b> at https://pump.example/water-pump", "water&nbsp;pump"]
    terms = ["water pump", "pump", "https"]
    assert found(terms, texts, clean=True) == [[0, "pump", 1], [1, "pump", 1]]
    assert found(terms, texts) == [[0, "https", 1], [0, "pump", 2], [1, "pump", 1]]
    assert scores(texts, kind="both", clean=True) == {"pump": 2, "water": 2}


def test_the_tagger_reads_across_markup_as_a_person_would():
    texts = ["<p>They will <b>book</b> it</p><p>Update `x` today</p>", "`f` returns a list."]
    assert sorted(scores(texts, clean=True)) == ["list", "today"]


def test_markup_ends_with_its_row():
    assert found(["pump"], ["<a x=", "pump>", "```", "pump ```"], clean=True) == [
        [1, "pump", 1],
        [3, "pump", 1],
    ]


def test_cleaning_survives_pickling():
    lookup = pickle.loads(pickle.dumps(TermLookup(["img"], clean=True)))
    counter = pickle.loads(pickle.dumps(TermExtractor(min_frequency=1, clean=True))).counter()
    counter.add(["the <img width=3>"])
    assert len(lookup.lookup(["<img>"])) == len(counter.scores()) == 0


@pytest.mark.parametrize(
    "unit",
    ["<a ", '<a b="', "<!--", "<style>", "a.", "a@", "é:", "a://", "](", '](a "', "&a", "` ``x"],
)
def test_what_never_closes_takes_one_pass(unit):
    """A second pass for each opening would take hours."""
    text = f"pump {unit * 400_000} pump"
    assert found(["pump"], [text], clean=True) == [[0, "pump", 2]]


def test_the_gauge_speaks_only_of_much_markup():
    gauge = MarkupGauge()
    assert gauge.remark() is None
    gauge.add(pa.nulls(3))
    gauge.add(pa.array(["The pump is broken."] * 5000 + [None, "See www.example.org"]))
    assert gauge.remark() is None
    gauge.add(pa.array(["<div class=big>x</div>"] * 5000))
    assert gauge.remark().startswith("about 41% of the text")
