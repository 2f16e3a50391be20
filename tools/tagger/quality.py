"""Scores extract_terms against a treebank whose Penn tags and lemmas were given by people.

    python -m tools.tagger.quality en_ewt-ud-dev.conllu

Each sentence is extracted alone, and its terms are compared in lower case, as a multiset, with
those that the rules of docs/reference/term-rules.md give under the treebank's tags and lemmas.
Sentences with an address or a word typed in pieces (the tags ADD and GW) are left out, as their
parts have no tags.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ssisexpr import extract_terms
from ssisexpr.terms._scanner import scan

from .corpus import CLASS_OF, PRONOUNS, QUANTIFIERS, Class, compound_label
from .lexicon import SMALL_IN_TITLE

KINDS = ("noun", "phrase")
MAX_LENGTH = 12


class Gold(NamedTuple):
    """A token of the treebank, at some bytes of its sentence."""

    start: int
    end: int
    label: int
    lemma: str


class Word(NamedTuple):
    key: str
    label: int
    singular: str


class Figures(NamedTuple):
    precision: float
    recall: float
    f1: float


def title_case(text: str) -> str:
    data = bytearray(text.encode())
    starts = [start for _, kind, _, start in scan(text) if kind == "word"]
    small = {start for key, _, _, start in scan(text, False) if key in SMALL_IN_TITLE}
    for start in {*starts[:1], *(set(starts) - small)}:
        data[start : start + 1] = data[start : start + 1].upper()
    return data.decode()


CASES: dict[str, Callable[[str], str]] = {
    "as written": str,
    "Title Case": title_case,
    "lower case": str.lower,
    "CAPITALS": str.upper,
}


def read_treebank(path: Path) -> Iterator[tuple[str, list[Gold]]]:
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        text = re.search(r"^# text = (.*)", block, re.MULTILINE)
        rows = [line.split("\t") for line in re.findall(r"^\d+\t.*", block, re.MULTILINE)]
        if not text or any(row[4] in ("ADD", "GW") for row in rows):
            continue
        forms = (rb"\s*(%b)" % re.escape(row[1].encode()) for row in rows)
        if places := re.match(b"".join(forms), text[1].encode()):
            tokens = [
                Gold(
                    *places.span(n), CLASS_OF.get(tag, Class.OTHER), form if lemma == "_" else lemma
                )
                for n, (_, form, lemma, _, tag, *_) in enumerate(rows, 1)
            ]
            yield text[1], tokens


def gold_words(text: str, tokens: list[Gold]) -> list[Word]:
    words = [Word("", Class.OTHER, "")]
    for key, kind, _, start in reversed(scan(text)):
        end = start + len(key.encode())
        parts = [token for token in tokens if token.start < end and start < token.end]
        label, singular = int(Class.OTHER), key
        if kind == "word" and parts and key not in PRONOUNS | QUANTIFIERS:
            head, label = parts[0], parts[0].label
            if len(parts) > 1 and re.search("[-_]", key):
                head = parts[-1]
                label = compound_label(head.label, words[-1].label <= Class.ADJECTIVE)
            is_whole = start <= head.start and head.end == end
            if label in (Class.NOUNS, Class.NAMES) and is_whole and head.lemma[-1].isalpha():
                singular = key.encode()[: head.start - start].decode() + head.lemma.lower()
        words.append(Word(key, label, singular))
    return words[::-1]


def gold_terms(words: list[Word], kind: str) -> Iterator[str]:
    for _, group in groupby(words, lambda word: word.label <= Class.NUMBER):
        run = list(group)
        nouns = [at for at, word in enumerate(run) if word.label <= Class.NAMES]
        if kind == "noun":
            yield from (run[at].singular for at in nouns)
        elif nouns and 1 <= nouns[-1] < MAX_LENGTH:
            yield " ".join([*(word.key for word in run[: nouns[-1]]), run[nouns[-1]].singular])


def measure(path: Path, cases: Iterable[str] = CASES) -> dict[str, dict[str, Figures]]:
    """Percentages, by letter case and kind of term."""
    sentences = [(text, gold_words(text, tokens)) for text, tokens in read_treebank(path)]

    def figures(case: str, kind: str) -> Figures:
        right = wanted = given = 0
        for text, words in sentences:
            gold, found = Counter(gold_terms(words, kind)), Counter[str]()
            for row in extract_terms([CASES[case](text)], kind, min_frequency=1).to_pylist():
                found[row["Term"].lower().replace("’", "'")] += int(row["Score"])
            right += (gold & found).total()
            wanted += gold.total()
            given += found.total()
        totals = given, wanted, (given + wanted) / 2
        return Figures(*(100 * right / total if total else 0 for total in totals))

    return {case: {kind: figures(case, kind) for kind in KINDS} for case in cases}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Text | Nouns | Phrases |\n|---|---|---|")
    for case, by_kind in measure(Path(sys.argv[1])).items():
        cells = [" / ".join(f"{figure:.1f}" for figure in found) for found in by_kind.values()]
        print(f"| {case} | {' | '.join(cells)} |")
