"""Cuts terse lines out of labelled prose, where a whole sentence has made the labels reliable.

From "We need to replace the water pump, as the seal has cracked." come the command "Replace water
pump", the noun phrase "Water pump", and the headline "Seal cracked". Only the opening of a fragment
keeps its labels: the rest has been learned from the sentence.
"""

import random
import re
from collections.abc import Iterator

from .corpus import NO_TAG, TOKEN

MAX_TOKENS = 10
LABELLED_TOKENS = 2
PHRASE_SHARE = 0.3  # prose has far more noun phrases than commands

# The patterns read a sentence as one letter a token. Any other tag ends a fragment.
_TAGS = {
    "d": "DT PRP$",
    "n": "NN NNS NNP NNPS",
    "a": "JJ JJR JJS CD",
    "b": "VB",
    "f": "VBZ VBD VBP",
    "p": "VBN VBG",
    "m": "MD",
    "t": "TO",
    "i": "IN RP",
    "r": "RB",
    "-": "HYPH",
}
_LETTERS = {tag: letter for letter, tags in _TAGS.items() for tag in tags.split()}
_NOUN_PHRASE = r"d?[apn-]*n(?![n-])"
_VERB = r"(?:fr?[pba]?|mr?b)r?"
_TAIL = rf"(?:i+{_NOUN_PHRASE})*"
_COMMAND = re.compile(rf"(?<=[mt])bi?{_NOUN_PHRASE}{_TAIL}")
_PHRASE = re.compile(rf"d[an][apn-]*(?<=n)(?![n-]){_TAIL}")
_HEADLINE = re.compile(rf"(?<![itbfp])d[an-]*n{_TAIL}{_VERB}(?:{_NOUN_PHRASE})?{_TAIL}")


def fragments(line: str, chance: random.Random) -> Iterator[str]:
    """The fragments of a labelled line, as labelled lines."""
    tokens = TOKEN.findall(line + " ")
    letters = "".join(_LETTERS.get(tag, ".") for _, tag, _ in tokens)
    spans = [*_COMMAND.finditer(letters), *_HEADLINE.finditer(letters)]
    spans += [found for found in _PHRASE.finditer(letters) if chance.random() < PHRASE_SHARE]
    for span in spans:
        # Determiners go, and half the time so does the verb before a participle.
        marked = re.sub("d|f(?=r?p)" if chance.random() < 0.5 else "d", "_", span[0])
        kept = [tokens[at] for at, letter in enumerate(marked, span.start()) if letter != "_"]
        if LABELLED_TOKENS <= len(kept) <= MAX_TOKENS:
            text = "".join(
                f"{form}/{tag if at < LABELLED_TOKENS else NO_TAG}{gap}"
                for at, (form, tag, gap) in enumerate(kept)
            )
            yield text[0].upper() + text[1:].rstrip()
