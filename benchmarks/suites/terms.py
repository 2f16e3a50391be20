"""Term mining, on four words for each of the harness's rows: 8 million words by default.

No peer knows SSIS's rules, so each is timed on an easier job. Checks relate the results.
"""

import re
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ssisexpr import TermLookup, extract_terms, tokenize

from .. import prose
from ..harness import OURS, DisagreementError, Result, Settings, Target, multiple, scaled, suite
from ..processes import flat_memory_suite, peak_megabytes

TERMS = 10_000
ROW_LENGTHS = {"paragraphs": 23, "titles": 8}
WORD = r"\w+(?:-\w+)*"
CHECKED_ROWS = 2_000


def texts_by_workload(settings: Settings) -> Iterator[tuple[str, pa.Array]]:
    for name, length in settings.chosen(ROW_LENGTHS):
        yield name, prose.paragraphs(4 * settings.rows, length)


def result(name: str, texts: pa.Array, seconds: dict[str, float], **notes: float) -> Result:
    size = pc.sum(pc.binary_length(texts)).as_py()
    figures = {who: taken * 1e9 / size for who, taken in seconds.items()}
    return Result(name, figures, {"our MB/s": size / 1e6 / seconds[OURS], **notes})


def check(holds: bool, peer: str) -> None:
    if not holds:
        raise DisagreementError(f"{OURS} and {peer} give different results")


def aho_corasick_peers(terms: list[str], texts: pa.Array) -> dict[str, Callable[[], list]]:
    """Each finds substrings, leftmost and longest, ignoring ASCII case. Neither counts them."""
    import ahocorasick_rs
    import polars as pl

    series, rows = pl.Series(texts), texts.to_pylist()
    longest_first = sorted(terms, key=len, reverse=True)

    def with_polars() -> pl.Series:
        return series.str.extract_many(longest_first, ascii_case_insensitive=True, leftmost=True)

    def with_ahocorasick() -> list:
        find = ahocorasick_rs.AhoCorasick(
            terms,
            matchkind=ahocorasick_rs.MatchKind.LeftmostLongest,
            implementation=ahocorasick_rs.Implementation.DFA,
            store_patterns=True,
        ).find_matches_as_strings
        return [find(row.lower()) for row in rows]

    return {"Polars": with_polars, "ahocorasick_rs": with_ahocorasick}


def check_lookup(terms: list[str], texts: pa.Array) -> None:
    """With each word and term wrapped in signs, a substring is a whole word, and all must agree."""

    def wrapped(text: str) -> str:
        return re.sub(WORD, r"<\g<0>>", re.sub(r"'s\b", "'", text))

    rows = texts[:CHECKED_ROWS]
    ours = TermLookup(terms).lookup(rows).to_pylist()
    expected = sorted((row["Row"], row["Term"]) for row in ours for _ in range(row["Frequency"]))
    peers = aho_corasick_peers([*map(wrapped, terms)], pa.array(map(wrapped, rows.to_pylist())))
    for name, run in peers.items():
        found = [(row, re.sub("[<>]", "", t).lower()) for row, ts in enumerate(run()) for t in ts]
        check(sorted(found) == expected, name)


@suite("ns/byte", Target("mean ratio", "at least", 4.0))
def lookup(settings: Settings) -> Iterator[Result]:
    """Term Lookup of 10,000 terms on one thread, with the building of the index"""
    for name, texts in texts_by_workload(settings):
        terms = prose.reference_terms(TERMS, texts)
        contestants = {OURS: lambda terms=terms, texts=texts: TermLookup(terms).lookup(texts, 1)}
        matches = pc.sum(contestants[OURS]()["Frequency"]).as_py()
        if settings.peers:
            check_lookup(terms, texts)
            contestants |= aho_corasick_peers(terms, texts)
        seconds = settings.race(contestants)
        yield result(name, texts, seconds, **{"matches/KB": 1000 * matches / texts.nbytes})


@suite("ns/byte", Target("mean ratio", "at least", 3.0))
def tokenizing(settings: Settings) -> Iterator[Result]:
    """A list of words for each row, from a Python str"""
    findall = re.compile(WORD).findall
    for name, texts in texts_by_workload(settings):
        rows = texts.to_pylist()
        contestants = {OURS: lambda rows=rows: deque(map(tokenize, rows), 0)}
        if settings.peers:
            for row in rows[:CHECKED_ROWS]:
                check(tokenize(row) == findall(re.sub(r"'s\b", "", row)), "re.findall")
            contestants["re.findall"] = lambda rows=rows: deque(map(findall, rows), 0)
        yield result(name, texts, settings.race(contestants))


@suite("ns/byte", Target("mean ratio", "at least", 0.8))
def extraction(settings: Settings) -> Iterator[Result]:
    """Term Extraction with tagging on one thread, beside counting bare words"""
    for name, texts in texts_by_workload(settings):
        peers = {}
        if settings.peers:
            import polars as pl

            words = pl.col("text").str.to_lowercase().str.extract_all("[a-z0-9-]+").explode()
            counting = pl.LazyFrame({"text": pl.Series(texts)}).select(words).group_by("text").len()
            peers["Polars"] = counting.collect
            counts = dict(counting.collect().iter_rows())
            nouns = extract_terms(texts, min_frequency=1).to_pylist()
            check(
                all(row["Score"] <= counts.get(row["Term"].lower(), 0) for row in nouns), "Polars"
            )
        for kind in ("noun", "both"):
            ours = partial(extract_terms, texts, kind, threads=1)
            yield result(f"{name}, {kind}", texts, settings.race({OURS: ours, **peers}))


@suite("ns/byte", Target("every ratio", "at most", 1.2), ratio=multiple)
def term_cleaning(settings: Settings) -> Iterator[Result]:
    """Term Lookup with clean=True, beside the same without"""
    markup = '<p class="note">See <a href="https://example.org/a?b=1">this</a>&nbsp;or `that`.</p> '
    plain = prose.paragraphs(4 * settings.rows)
    terms = prose.reference_terms(TERMS, plain)
    workloads = {"prose": plain, "markup": pc.binary_join_element_wise(markup, plain, "")}
    for name, texts in settings.chosen(workloads):
        contestants = {
            OURS: partial(TermLookup(terms, clean=True).lookup, texts, 1),
            "not cleaned": partial(TermLookup(terms).lookup, texts, 1),
        }
        yield result(name, texts, settings.race(contestants))


def jobs(texts: pa.Array) -> dict[str, Callable[..., pa.Table]]:
    reference = TermLookup(prose.reference_terms(TERMS, texts))
    return {"lookup": reference.lookup, "extraction": extract_terms}


@suite("ms", Target("every ratio", "at least", 1.7))
def term_threads(settings: Settings) -> Iterator[Result]:
    """Term mining on two threads, beside one"""
    texts = prose.paragraphs(4 * settings.rows)
    for name, job in settings.chosen(jobs(texts)):
        contestants = {
            "two threads": partial(job, texts, threads=2),
            "one thread": partial(job, texts, threads=1),
        }
        yield Result(name, scaled(settings.race(contestants, pa.Table.equals), 1e3))


@suite("ms", Target("every ratio", "at most", 11), ratio=multiple)
def term_tenfold(settings: Settings) -> Iterator[Result]:
    """Term mining on ten times the rows"""
    texts = prose.paragraphs(4 * settings.rows)
    few = len(texts) // 10
    for name, job in settings.chosen(jobs(texts)):
        contestants = {f"{n:,} rows": partial(job, texts[:n], threads=1) for n in (10 * few, few)}
        yield Result(name, scaled(settings.race(contestants), 1e3))


@flat_memory_suite
def term_memory(settings: Settings) -> Iterator[Result]:
    """Peak memory of the terms commands, with the same titles ten times over"""
    titles = prose.paragraphs(4 * settings.rows, ROW_LENGTHS["titles"])
    lines = "\n".join([*titles.to_pylist(), ""]).encode()
    with tempfile.TemporaryDirectory() as folder:
        terms, output = Path(folder, "terms.txt"), Path(folder, "out.csv")
        terms.write_text("\n".join(prose.reference_terms(TERMS, titles)), encoding="utf-8")
        files = {copies: Path(folder, f"{copies}.txt") for copies in (10, 1)}
        for copies, path in files.items():
            path.write_bytes(lines * copies)
        for name, options in settings.chosen({"lookup": ["--terms", terms], "extract": []}):
            figures = {
                f"{copies * len(titles):,} rows": peak_megabytes(
                    "-m", OURS, "terms", name, path, *options, "-o", output
                )
                for copies, path in files.items()
            }
            yield Result(name, figures)
