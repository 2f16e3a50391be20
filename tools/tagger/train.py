"""Builds the lexicon and trains the tagger.

    python -m tools.tagger.train --labelled md.txt.xz 1 --labelled trf.txt.xz 4 --terse terse.txt 2

It needs the built package, Cython and a C compiler, and WordNet 3.0 and SCOWL (on Debian, the
packages wordnet-base and scowl).
"""

import gc
import random
import re
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyximport

from ssisexpr.terms._lexicon import Lexicon
from ssisexpr.terms.model import write_model

from .corpus import Sentence, align, read_lines
from .dictionary import Dictionary, Flag
from .fragments import fragments
from .lexicon import SMALL_IN_TITLE, Usage, build_lexicon

ROOT = Path(__file__).parents[2]
FILE_AND_COPIES = (click.Path(exists=True, path_type=Path), int)
PASSES = 2
PARTS, AVERAGED_PARTS = 12, 8  # of a pass
SMALL_WORDS = {word.encode() for word in SMALL_IN_TITLE}
WORD = re.compile(rb"[A-Za-z0-9][-\w'\x80-\xff]*")


def recase(text: bytes, chance: random.Random) -> bytes:
    """The sentence as people might type it. Only ASCII changes, so tokens keep their places."""

    def capitalised(word: bytes) -> bytes:
        return word[:1].upper() + word[1:]

    def disturbed(word: bytes) -> bytes:
        changes = [bytes.lower, bytes.upper, capitalised]
        return chance.choice(changes)(word) if chance.random() < 1 / 6 else word

    style = chance.random()
    if style < 0.25:
        text = text.lower()
    elif style < 0.50:
        small = SMALL_WORDS if chance.random() < 0.75 else set()
        text = WORD.sub(lambda m: m[0] if m.start() and m[0] in small else capitalised(m[0]), text)
    elif style < 0.56:
        text = WORD.sub(lambda m: disturbed(m[0]), text)
    return text.removesuffix(b".") if chance.random() < (0.5 if style < 0.50 else 0.1) else text


def train(learner: Any, sentences: list[Sentence], seed: int) -> np.ndarray:
    """The mean of the weights at several points of the last pass, which is steadier than any."""
    chance, snapshots = random.Random(seed), []
    for _ in range(PASSES):
        learner.right = learner.seen = 0
        shuffled = chance.sample(sentences, len(sentences))
        for part in range(PARTS):
            for sentence in shuffled[part::PARTS]:
                learner.learn(recase(sentence.text, chance), sentence.labels)
            snapshots.append(learner.weights())
    print(f"seed {seed}: {learner.right / learner.seen:.2%} as labelled", file=sys.stderr)
    return np.mean(snapshots[-AVERAGED_PARTS:], axis=0)


def average(weights: list[np.ndarray]) -> bytes:
    """The mean of several runs is steadier still, and no slower to apply."""
    return np.rint(np.mean(weights, axis=0)).clip(-127, 127).astype(np.int8).tobytes()


def read_text(
    prose: list[tuple[Path, int]], terse: list[tuple[Path, int]], dictionary: Dictionary
) -> tuple[Usage, list[Sentence]]:
    """How the words are used, and the sentences of one pass."""
    usage, by_text, chance = Usage(), dict[bytes, list[Sentence]](), random.Random(0)

    @cache
    def is_noun_and_verb(word: str) -> bool:
        return Flag.NOUN | Flag.VERB in Flag(dictionary.flags(word.lower()) % (1 << len(Flag)))

    for path, copies in [*prose, *terse]:
        is_prose = (path, copies) in prose
        for line in read_lines(path):
            for fragment in fragments(line, chance) if is_prose else ():
                if is_noun_and_verb(fragment.partition("/")[0]):
                    sentence, _ = align(fragment)
                    by_text[sentence.text] = [sentence]
            sentence, tokens = align(line)
            usage.add(sentence, tokens)
            by_text[sentence.text] = [sentence] * copies
    return usage, [sentence for copies in by_text.values() for sentence in copies]


def compile_learner() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        pyximport.install(build_dir=folder, setup_args={"include_dirs": [str(ROOT / "csrc")]})
        from .learner import Learner
    return Learner


@click.command(help=__doc__)
@click.option(
    "--labelled",
    type=FILE_AND_COPIES,
    multiple=True,
    required=True,
    metavar="FILE COPIES",
    help="Labelled prose, and how many times to show it in a pass. A later file's labels win.",
)
@click.option(
    "--terse",
    type=FILE_AND_COPIES,
    multiple=True,
    metavar="FILE COPIES",
    help="The same for what label.py writes with --terse.",
)
@click.option("--wordnet", type=Path, default="/usr/share/wordnet", show_default=True)
@click.option("--scowl", type=Path, default="/usr/share/dict/scowl", show_default=True)
@click.option("--runs", default=4, help="How many models to average.", show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("-o", "--output", type=Path, default=ROOT / "ssisexpr/terms/data/english.gz")
def main(
    labelled: list[tuple[Path, int]],
    terse: list[tuple[Path, int]],
    wordnet: Path,
    scowl: Path,
    runs: int,
    seed: int,
    output: Path,
) -> None:
    learner_type = compile_learner()
    gc.disable()  # it would walk the whole text again and again
    dictionary = Dictionary(wordnet, scowl)
    usage, sentences = read_text(labelled, terse, dictionary)
    keys, traits, singulars, counts = build_lexicon(dictionary, usage)

    lexicon = Lexicon(keys, traits, singulars)
    seeds = range(seed, seed + runs)
    weights = average([train(learner_type(lexicon, counts, s), sentences, s) for s in seeds])
    size = output.write_bytes(write_model(keys, traits, singulars, weights))
    print(f"{output}: {len(traits) // 4:,} words, {size:,} bytes", file=sys.stderr)


if __name__ == "__main__":
    main()
