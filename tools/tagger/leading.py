"""Scores extract_terms on the first words of terse lines.

    python -m tools.tagger.leading tests/terms/tickets.tsv

Each line of the file is "command" or "noun", a tab, and a text that begins with such a word.
"""

import sys
from collections import defaultdict
from pathlib import Path

from ssisexpr import extract_terms, singularize, tokenize


def leads_with_noun(text: str) -> bool:
    first = tokenize(text)[0].lower()
    nouns = extract_terms([text], min_frequency=1)["Term"].to_pylist()
    return not {first, singularize(first)}.isdisjoint(map(str.lower, nouns))


def measure(path: Path) -> dict[str, float]:
    """The percentage of first words that are taken for nouns, by what they are."""
    taken: dict[str, list[bool]] = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, text = line.split("\t")
        taken[kind].append(leads_with_noun(text))
    return {kind: 100 * sum(found) / len(found) for kind, found in taken.items()}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for kind, share in measure(Path(sys.argv[1])).items():
        print(f"{share:.1f}% of the leading {kind}s are taken for nouns")
