import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr import singularize, tokenize
from ssisexpr.terms._scanner import key_of, scan

from . import twin

PLAIN = [
    *"aAdOz19--__..''   \n,#",
    "word",
    "Brien",
    "U.S.",
    "x" * 30,
    " " * 30,
    "some words go by ",
]
AWKWARD = [*"’éÉßẞſKİ中٣²\u0301\ufe0f—€😀\u00a0\u3000\u2028\r\t\0\x0b\x7f\ud800\U00010400", "\r\n"]
# The twin's Unicode is newer than ours, so it is asked only about characters that both have.
SETTLED = st.characters().filter(
    lambda c: unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c) != "Cn"
)


def joined(parts):
    return st.lists(parts, max_size=80).map("".join)


@settings(max_examples=max(600, settings().max_examples))
@given(
    joined(st.sampled_from(PLAIN))
    | joined(st.sampled_from(PLAIN * 2 + AWKWARD))
    | joined(st.sampled_from(PLAIN) | SETTLED),
    st.booleans(),
)
def test_the_scanner_agrees_with_its_twin(text, fold_case):
    expected = [(key_of(t.text, fold_case), t.kind, t.spaced) for t in twin.scan(text)]
    assert [token[:3] for token in scan(text, fold_case)] == expected
    assert tokenize(text) == twin.tokenize(text)


@pytest.mark.parametrize(
    "tricky", ["U.S.A.", "a-b", "1-2", "pre- x", "x -y", "it's", "O'Neil", "a\n \nb", "a.é", "1-é"]
)
def test_every_place_in_a_window(tricky):
    for before in range(140):
        text = ("ab " * 50)[:before] + " " + tricky + " end" * 20
        assert [t[:3] for t in scan(text, False)] == twin.scan(text)


@pytest.mark.parametrize("context", ["a{0}B", "1{0}2", "a.{0}", "1-{0}2", "{0} {0}x"])
def test_every_ascii_character_in_a_window(context):
    for code in range(128):
        text = "go " + context.format(chr(code)) + " end"
        expected = [(t.text.lower(), t.kind, t.spaced) for t in twin.scan(text)]
        assert [t[:3] for t in scan(text, True)] == expected


def test_a_text_of_many_refills():
    text = "The U.N. read-only café, isn't it?\r\n\r\nYes - 14-19. " * 700
    assert tokenize(text) == twin.tokenize(text)


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="needs Python's Unicode 14")
def test_every_character_is_classed_and_folded_by_unicode_14():
    characters = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    letters_and_digits = [c for c in characters if unicodedata.category(c)[0] in "LN"]
    assert tokenize("!".join(characters)) == letters_and_digits
    cased = "".join(c for c in characters if c.lower() != c and len(c.lower()) == 1)
    assert key_of(cased) == key_of("".join(map(str.lower, cased)))


def test_a_letter_is_the_same_with_its_accents_apart():
    letters = (
        chr(code) for code in range(0x10000) if unicodedata.ucd_3_2_0.category(chr(code))[0] == "L"
    )
    text = unicodedata.normalize("NFC", " ".join(letters))
    for fold_case in (False, True):
        assert key_of(unicodedata.normalize("NFD", text), fold_case) == key_of(text, fold_case)
    assert key_of(text, False) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("O'Brien, o’clock, d'Arcy, I'll, l'an", ["O'Brien", "o’clock", "d'Arcy", "I", "l"]),
        ("e.g. Ph.D. Mr. X", ["eg", "Ph", "D", "Mr", "X"]),
        ("pre- and post-war wait--no", ["pre", "and", "post-war", "wait", "no"]),
        ("cafe\u0301 CO₂ Привет हिन्दी ❤️love", ["cafe\u0301", "CO₂", "Привет", "हिन्दी", "love"]),
        ("half\ud83dway", ["half", "way"]),
        ("", []),
        (None, []),
    ],
)
def test_inferred_rules(text, words):
    assert tokenize(text) == words


def test_a_word_of_a_million_letters():
    word = "ab" * 500_000
    assert tokenize(f"{word} {'a.' * 500_000}") == [word, "a" * 500_000]
    assert singularize(word + "s") == word


PLURALS = (
    "geese:goose oxen:ox criteria:criterion analyses:analysis indices:index firemen:fireman "
    "buses:bus movies:movie caches:cache heroes:hero shoes:shoe quizzes:quiz menus:menu "
    "brothers-in-law:brother-in-law sub-categories:sub-category order_totals:order_total "
    "Groups:Group Mice:Mouse CITIES:CITY DVDs:DVD KPIs:KPI MP3s:MP3 cafés:café apps:app "
    "blorps:blorp blorpies:blorpy blorches:blorch O’Briens:O’Brien lampſ:lamp "
    "cafe\u0301s:cafe\u0301 clams:clam bots:bot streptococci:streptococcus"
)


@pytest.mark.parametrize("pair", PLURALS.split())
def test_plurals(pair):
    plural, singular = pair.split(":")
    assert singularize(plural) == singular


def test_other_words_stay():
    words = "gas lens status news series data physics Texas James was its this always specimen s"
    assert [singularize(word) for word in [*words.split(), ""]] == [*words.split(), ""]


@pytest.mark.parametrize("function", [tokenize, singularize])
def test_only_text_is_taken(function):
    with pytest.raises(ssisexpr.Error, match="takes a str, not bytes"):
        function(b"cats")


def test_words_need_no_heavy_library():
    script = (
        "import sys, ssisexpr; ssisexpr.singularize(ssisexpr.tokenize('cats')[0]);"
        "assert not {'numpy', 'pyarrow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_acronym_can_be_part_of_a_hyphenated_word():
    text = "U.S.-based non-U.S. É.U.-U.K.-wide's U.S.S.-2 U.S. - made"
    assert tokenize(text) == ["US-based", "non-US", "ÉU-UK-wide", "USS-2", "US", "made"]
