"""What WordNet 3.0 and SCOWL say of English words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import IntFlag, auto
from pathlib import Path

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
SCOWL_LISTS = re.compile(r"(english|american|british)-(words|upper|proper-names)\.(\d+)")
SCOWL_SIZE = 60


class Flag(IntFlag):
    COMMON_WORD = auto()  # first, as in ssisexpr/terms/_lexicon.pxd
    NAME = auto()
    NOUN = auto()
    PLURAL = auto()
    ADJECTIVE = auto()
    ADVERB = auto()
    VERB = auto()
    VERB_S = auto()
    VERB_ED = auto()
    VERB_ING = auto()


COMMONEST_SHIFT = len(Flag)  # above the flags: the commonest part of speech, from 1


class Dictionary:
    """All words are in lower case."""

    def __init__(self, wordnet: Path, scowl: Path) -> None:
        self.lemmas = {
            part: {fields[0] for fields in _lines(wordnet / f"index.{part}")}
            for part in PARTS_OF_SPEECH
        }
        self.irregular: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for part in PARTS_OF_SPEECH:
            for form, *bases in _lines(wordnet / f"{part}.exc"):
                self.irregular[part].setdefault(form, []).extend(bases)

        self.uses: dict[str, Counter[str]] = defaultdict(Counter)
        for sense, _, count in _lines(wordnet / "cntlist.rev"):
            lemma, _, kind = sense.partition("%")
            self.uses[lemma][(*PARTS_OF_SPEECH, "adj")[int(kind[0]) - 1]] += int(count)

        self.common_words: set[str] = set()
        self.names: set[str] = set()
        for path in scowl.iterdir():
            if (match := SCOWL_LISTS.fullmatch(path.name)) and int(match[3]) <= SCOWL_SIZE:
                for word in path.read_text(encoding="utf-8").split():
                    if not word.endswith("'s"):
                        (self.common_words if word.islower() else self.names).add(word.lower())
        self.spelled = self.common_words | self.names

    def words(self) -> set[str]:
        listed = self.spelled.union(*self.lemmas.values(), *self.irregular.values())
        return {word for word in listed if "_" not in word}

    def is_common_singular(self, stem: str, word: str) -> bool:
        """The spelling lists have bots without bot. But pliers is a noun in its own right."""
        nouns = self.lemmas["noun"]
        is_missing = stem in nouns and word not in nouns and stem not in self.names
        return stem in self.common_words or (is_missing and not stem.endswith("s"))

    def bases(self, word: str, part: str, *endings: str) -> list[str]:
        """The lemmas of which `word` is an irregular form, or a regular one that SCOWL has."""
        found = list(self.irregular[part].get(word, ()))
        if word in self.spelled:
            found += [stem for ending in endings for stem in stems(word, ending)]
        return [base for base in found if base in self.lemmas[part] and base != word]

    def flags(self, word: str) -> int:
        bases = {
            "noun": self.bases(word, "noun", "s", "men"),
            "verb": self.bases(word, "verb", "s", "ed", "ing"),
            "adj": self.bases(word, "adj", "er", "est"),
            "adv": self.bases(word, "adv"),
        }
        verb_form = Flag.VERB_S if word.endswith("s") else Flag.VERB_ED
        held = {
            Flag.COMMON_WORD: word in self.common_words,
            Flag.NAME: word in self.names,
            Flag.NOUN: word in self.lemmas["noun"],
            Flag.PLURAL: bases["noun"],
            Flag.ADJECTIVE: word in self.lemmas["adj"] or bases["adj"],
            Flag.ADVERB: word in self.lemmas["adv"] or bases["adv"],
            Flag.VERB: word in self.lemmas["verb"],
            Flag.VERB_ING if word.endswith("ing") else verb_form: bases["verb"],
        }
        uses = [
            sum(self.use_count(lemma, part) for lemma in {word, *bases[part]})
            for part in PARTS_OF_SPEECH
        ]
        commonest = 1 + uses.index(max(uses)) if any(uses) else 0
        return sum(flag for flag, holds in held.items() if holds) | commonest << COMMONEST_SHIFT

    def use_count(self, lemma: str, part: str) -> int:
        return self.uses[lemma][part] if lemma in self.uses else 0


def stems(word: str, ending: str) -> list[str]:
    """What `word` might be a regular form of, the likeliest first."""
    if not word.endswith(ending):
        return []
    stem = word.removesuffix(ending)
    if ending == "men":
        return [stem + "man"]
    if ending != "s":
        return [stem + "e", stem, *([stem[:-1] + "y"] if stem.endswith("i") else [])]
    found = [] if stem.endswith("s") else [stem]
    if stem.endswith(("se", "xe", "ze", "che", "she", "oe")):
        found.append(stem[:-1])
    if stem.endswith("ie"):
        found.append(stem[:-2] + "y")
    return [stem for stem in found if len(stem) > 1]


def _lines(path: Path) -> Iterator[list[str]]:
    lines = path.read_text(encoding="ascii").splitlines()
    return (line.split() for line in lines if not line.startswith(" "))
