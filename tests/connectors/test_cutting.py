"""The C cutter, on grammars that no one format has."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisexpr._native.delimited import Cut, Grammar, count_lines

MARKS = st.sampled_from([b"", b",", b"||", b"|~|", b'"', b"\r\n", b"\n", "¦".encode()])
FIELDS = st.lists(
    st.tuples(MARKS, st.sampled_from([0, 0, 1, 9]), st.booleans()), min_size=1, max_size=4
)
TEXTS = st.lists(MARKS | st.sampled_from([b" ", b"a", b"b" * 20, b"c" * 130]), max_size=25).map(
    b"".join
)


@settings(max_examples=300)
@given(
    FIELDS,
    st.lists(MARKS, max_size=2),
    MARKS,
    TEXTS,
    st.lists(st.booleans(), min_size=4, max_size=4),
)
def test_any_grammar_stays_inside_any_text(fields, row_ends, quote, text, flags):
    switches = dict(zip(["short_rows_end", "spaced", "counts_bytes"], flags, strict=False))
    cut = Cut(
        Grammar(fields, row_ends, quote, filler=[b" "] if flags[3] else None, **switches), text
    )
    *columns, rows = (
        each.view("binary").to_pylist() for each in cut.columns(range(len(fields) + 1))
    )
    assert rows == [text[slice(*cut.span(row))] for row in range(cut.rows)]
    assert sum(map(len, rows)) <= cut.used <= len(text)
    assert cut.lines == count_lines(text, cut.used)
    for row, *cells in zip(rows, *columns, strict=True):
        assert all(cell in row or cell.replace(quote, quote * 2) in row for cell in cells)


@given(
    rows=st.lists(st.lists(st.text("a|~\r\né", max_size=20), min_size=3, max_size=3), max_size=6),
    quote=st.sampled_from(["'", "~|", "é"]),
)
def test_fixed_and_quoted_fields_side_by_side(rows, quote):
    rows = [["é" + "a" * 9, first, second] for _, first, second in rows]
    lines = (
        fixed + "<>".join(quote + cell.replace(quote, quote * 2) + quote for cell in cells) + "|\n"
        for fixed, *cells in rows
    )
    fields = [(b"", 10, False), (b"<>", 0, True), (b"", 0, True)]
    cut = Cut(
        Grammar(fields, [b"|\n"], quote.encode(), counts_bytes=False), "".join(lines).encode()
    )
    columns = (column.to_pylist() for column in cut.columns(range(3)))
    assert list(map(list, zip(*columns, strict=True))) == rows


def outcome(fields, row_ends, quote, text, switches, spell):
    """All that a cut says of `text`, with its marks written by `spell`."""
    fields = [(spell(delimiter), 0, quoted) for delimiter, quoted in fields]
    cut = Cut(Grammar(fields, row_ends, spell(quote), **switches), spell(text))
    every = range(len(fields))
    columns = [each.view("binary").to_pylist() for each in cut.columns([*every, len(fields)])]
    texts = [[cell.replace(b"\xff", b"") for cell in cells] for cells in columns]
    counts = cut.lines, cut.blank_rows, cut.short_rows, cut.first_short_row, cut.overlong
    return texts, counts, [cut.first_misquoted([field]) for field in every]


def with_long_marks(text):
    for mark in (b",", b";", b'"'):
        text = text.replace(mark, mark + b"\xff")
    return text


@pytest.mark.parametrize("seed", range(4))
def test_marks_of_one_byte_cut_as_longer_ones_do(seed):
    """Only marks of one byte take the short way through a row."""
    rng = random.Random(seed)
    usual = [b"", b"a", b"b" * 20, b"c" * 70, b'"q"', b'""', b'"a,b\n"', b'"' + b"d" * 130 + b'"']
    odd = [b'"a""b"', b'"a"b', b'a"b', b"\t", b"\0", b"\r", b"\n", b" ", b";", b'"', b","]
    for _ in range(100):
        fields = [
            (rng.choice([b",", b",", b",", b";"]), rng.random() < 0.9)
            for _ in range(rng.randint(1, 5))
        ]
        row_ends = rng.choice([[b"\r\n", b"\n", b"\r"], [b"\r\n"], [b"\n"], [b";\n"], [b"|"]])
        if b";\n" in row_ends or rng.random() < 0.5:
            fields = [(b",", quoted) for _, quoted in fields]
        ends = [delimiter for delimiter, _ in fields[:-1]] + [None]
        text = b"".join(
            rng.choice(odd if rng.random() < 0.03 else usual) + (end or rng.choice(row_ends))
            for end in ends * 30
        )
        switches = {"short_rows_end": rng.random() < 0.5, "filler": rng.choice([None, [b" "]])}
        quote = rng.choice([b'"', b'"', b""])
        long_ends = [with_long_marks(end) for end in row_ends]
        assert outcome(fields, row_ends, quote, text, switches, bytes) == outcome(
            fields, long_ends, quote, text, switches, with_long_marks
        )


@pytest.mark.parametrize(
    ("text", "end", "count"),
    [
        (b"\n" * 40_001, None, 40_001),
        (b"a\r\n" * 50, 61, 20),
        (b"a\r" * 50, 999, 50),
        (b"", None, 0),
    ],
    ids=["LF", "CRLF", "CR", "none"],
)
def test_lines_are_counted(text, end, count):
    assert count_lines(text, end) == count
    assert Cut(Grammar([(b"", 1, False)], [], b""), text, end).lines == count


def test_places_outside_the_cut_are_refused():
    cut = Cut(Grammar([(b"", 0, False)], [b"\n"], b""), b"a\n")
    for call in (lambda: cut.span(1), lambda: cut.columns([2]), lambda: cut.first_misquoted([1])):
        with pytest.raises(IndexError):
            call()
