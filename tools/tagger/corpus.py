"""Reads labelled text, and carries its Penn tags over to the scanner's tokens.

The format is UTF-8, one sentence a line; a line that starts with "# " names a section. A token is
form/TAG. A space after it stands for a space in the text, and a tab for none.
"""

import lzma
import re
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from ssisexpr.terms._scanner import scan

# In the order of csrc/terms/tagger.h. UNSURE tokens are context only.
Class = IntEnum(
    "Class",
    "NOUN NOUNS NAME NAMES ADJECTIVE NUMBER VERB VERB_S VERB_PAST PARTICIPLE VERB_ING MODAL "
    "DETERMINER PRONOUN PREPOSITION OTHER PUNCTUATION UNSURE",
    start=0,
)
PENN_TAGS = {
    Class.NOUN: "NN",
    Class.NOUNS: "NNS",
    Class.NAME: "NNP",
    Class.NAMES: "NNPS",
    Class.ADJECTIVE: "JJ JJR JJS AFX",
    Class.NUMBER: "CD",
    Class.VERB: "VB VBP",
    Class.VERB_S: "VBZ",
    Class.VERB_PAST: "VBD",
    Class.PARTICIPLE: "VBN",
    Class.VERB_ING: "VBG",
    Class.MODAL: "MD TO",
    Class.DETERMINER: "DT PDT PRP$ WP$ POS",
    Class.PRONOUN: "PRP WP WDT EX",
    Class.PREPOSITION: "IN",
    Class.OTHER: "RB RBR RBS RP WRB CC UH LS FW",
}
CLASS_OF = {tag: kind for kind, tags in PENN_TAGS.items() for tag in tags.split()}

# Penn calls these nouns and adjectives, but they are never part of a term.
PRONOUNS = {a + b for a in ("any", "every", "some", "no") for b in ("body", "one", "thing")}
PRONOUNS.add("none")
QUANTIFIERS = {"enough", "few", "fewer", "least", "less", "many", "more", "most", "much"}
QUANTIFIERS |= {"several", "such"}

NO_TAG = "XX"
TOKEN = re.compile(r"(\S+)/(\S+)(\s)")
_ZEROS = str.maketrans("123456789", "0" * 9)


class Sentence(NamedTuple):
    text: bytes
    labels: bytes  # for each byte where a token starts, its Class


class Token(NamedTuple):
    key: str  # as the lexicon has it
    label: int
    start: int


def read_lines(path: Path) -> Iterator[str]:
    opener = lzma.open if path.suffix == ".xz" else open
    with opener(path, "rt", encoding="utf-8", newline="\n") as file:
        for line in file:
            if line.strip() and not line.startswith("# "):
                yield line.rstrip("\n")


def align(line: str) -> tuple[Sentence, list[Token]]:
    text, by_byte, starts = bytearray(), bytearray(), set()
    for form, tag, separator in TOKEN.findall(line + "\t"):
        starts.add(len(text))
        text += (form + " " if separator == " " else form).encode()
        by_byte += bytes([CLASS_OF.get(tag, Class.UNSURE)]) * (len(text) - len(by_byte))

    labels, tokens = bytearray(len(text)), []
    modifies = False  # a noun or an adjective follows
    for key, kind, _, start in reversed(scan(text.decode())):
        label = by_byte[start]
        if kind == "mark":
            label = Class.PUNCTUATION
        elif key in PRONOUNS:
            label = Class.PRONOUN
        elif key in QUANTIFIERS and label <= Class.ADJECTIVE:
            label = Class.DETERMINER
        elif "-" in key or "_" in key:
            end = start + len(key.encode())
            if not starts.isdisjoint(range(start + 1, end)):
                label = compound_label(by_byte[end - 1], modifies)
        modifies = kind == "word" and label <= Class.ADJECTIVE
        labels[start] = label
        tokens.append(Token(key.translate(_ZEROS), label, start))
    return Sentence(bytes(text), bytes(labels)), tokens[::-1]


def compound_label(last_part: int, modifies: bool) -> int:
    """The class of a hyphenated word that was labelled in pieces."""
    if last_part in (Class.NAME, Class.NAMES, Class.NUMBER, Class.UNSURE):
        return last_part
    return last_part if last_part <= Class.NOUNS and not modifies else Class.ADJECTIVE
