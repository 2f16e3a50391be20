"""Any bytes as a text for term mining. Before a NUL may come reference terms, one a line.

Tokens and matches must be those of the slow twin, and bytes that are not UTF-8 must be refused.
"""

import re
import unicodedata
from contextlib import suppress

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.terms._scanner import cleaned
from tests.memory_safety import guarded
from tests.safety.layouts import TEXT_LAYOUTS, unchecked_text
from tests.terms import twin

WORDS = ["'s", "n't", "’", "A.B.C.", "l'", "-", "...", "\r\n\r\n", "ies ", "geese", "C#", ".NET"]
WORDS += ["é", "e\u0301", "İ", "ß", "Σ", "\u00a0", "\u00ad", "日本語", "😀", "𝒜", " the ", " of "]
WORDS += ["://", "www.", ".com", "mailto:", "<a ", "<!--", "-->", "<style>", "&#39;", "](", "```"]


def seeds():
    terms = "ice\nice cream\ngoose\nC#\n.NET\nÉcole"
    texts = [
        "The A.B.C. read-only children's files",
        "Ice creams aren't geese.\n\nC# and .NET at l'école, 3.5 km",
        "Quarterly Sales Reports Show The Effect Of Price Changes " * 3,
    ]
    for options, text in enumerate(texts * 4):
        yield bytes([options * 5]) + f"{terms}\0{text}".encode()


def run(data):
    if any(unicodedata.category(c) == "Cn" for c in data[1:].decode(errors="ignore")):
        return  # the twin's library may know letters that are newer than our Unicode tables
    options = data[0] if data else 0
    listed, _, raw = data[1:].partition(b"\0")
    layouts = list(TEXT_LAYOUTS.values())
    column = guarded(unchecked_text([raw], layouts[options % len(layouts)]))
    kind, case_sensitive = ("noun", "phrase", "both")[options % 3], bool(options & 16)

    def extract(texts):
        return ssisexpr.extract_terms(texts, kind, "tfidf", 1, 1 + options % 7, case_sensitive)

    text = raw.decode(errors="replace")
    if text.encode() != raw:
        with pytest.raises(ssisexpr.Error, match="UTF-8"):
            extract(column)
        column = pa.array([text])
    assert ssisexpr.tokenize(text) == twin.tokenize(text)
    assert cleaned(text.encode()).decode() == twin.clean(text)
    extracted = extract(column)
    extracted.validate(full=True)
    assert extracted == extract([text])

    terms = re.findall(r"[^\s\0- ](?:.*[^\s\0- ])?", listed.decode(errors="replace"))
    # One with a control character inside never matches.
    usable = [term for term in terms if all(token.text >= " " for token in twin.scan(term))]
    overlap = ("longest", "shortest", "all")[options // 32 % 3]
    with suppress(ssisexpr.InputError, ssisexpr.LimitError):  # no terms, or one too long
        found = ssisexpr.TermLookup(terms, case_sensitive, overlap).lookup(column)
        expected = twin.look_up(usable, [text], ssisexpr.singularize, case_sensitive, overlap)
        assert [list(row.values()) for row in found.to_pylist()] == expected, (terms, text)
