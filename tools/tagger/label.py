"""Labels plain text with spaCy, in the format that train.py reads.

    python -m tools.tagger.label manual.txt notes.txt --model en_core_web_trf -o labelled.txt.xz

It needs spaCy and the model named. Each file is a section. An empty line ends a paragraph; with
--terse, each line is a text of its own.
"""

import lzma
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

MAX_TOKENS = 80  # longer "sentences" are mostly tables and code
LEAST_SHARE_OF_WORDS = 0.5
BATCH = 64

# Alone, "Update billing address" is three nouns to spaCy. These words allow a command to follow,
# and unlike "Please" they allow a subject too.
CARRIER = "Also, "
SCOPE = re.compile(r"(?:[\w./,-]+: |\[[^\]]*\] )*")  # such as "docs: " or "[build] "
NO_TAG = "XX"


def spelled(tokens: Iterable[Any]) -> str:
    return "".join(f"{t.text}/{t.tag_}" + (t.whitespace_ or "\t") for t in tokens).rstrip()


def label_prose(nlp: Any, text: str) -> Iterator[str]:
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    for document in nlp.pipe(filter(None, paragraphs)):
        for sentence in document.sents:
            words = sum(token.is_alpha for token in sentence)
            if len(sentence) <= MAX_TOKENS and words >= LEAST_SHARE_OF_WORDS * len(sentence):
                yield spelled(sentence)


def label_terse(nlp: Any, text: str, most: int | None) -> Iterator[str]:
    """Each line as it is labelled inside a carrier sentence, with and without its scope."""
    from spacy.tokens import Doc

    inside = Counter(word for line in text.splitlines() for word in line.split()[1:])

    def carried(line: Any) -> Any:
        tokens = [*nlp.make_doc(CARRIER), *line, *nlp.make_doc("" if line[-1].is_punct else ".")]
        words, first = [token.text for token in tokens], line[0].text
        if first.istitle() and inside[first.lower()] >= inside[first]:
            words[tokens.index(line[0])] = first.lower()
        return Doc(nlp.vocab, words, [bool(token.whitespace_) for token in tokens])

    scopes = {body: line.removesuffix(body) for line in text.splitlines() if (body := _body(line))}
    bodies = random.Random(0).sample(list(scopes), len(scopes))[:most]
    lines = sorted(map(nlp.make_doc, bodies), key=len)  # a batch is padded to its longest
    skipped = len(nlp.make_doc(CARRIER))
    for line, tagged in zip(lines, nlp.pipe(map(carried, lines), batch_size=BATCH), strict=True):
        for token in line:
            token.tag_ = tagged[skipped + token.i].tag_
        yield spelled(line)
        yield "".join(f"{word}/{NO_TAG} " for word in scopes[line.text].split()) + spelled(line)


def _body(line: str) -> str:
    return SCOPE.sub("", " ".join(line.split()), count=1)


def load(model: str, terse: bool) -> Any:
    import spacy

    nlp = spacy.load(model, exclude=["ner", "lemmatizer", *(["parser"] if terse else [])])
    if "transformer" in nlp.pipe_names:
        import torch

        torch.set_float32_matmul_precision("medium")  # thrice as fast where there is bfloat16
    return nlp


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="en_core_web_md", show_default=True, help="A spaCy model.")
@click.option("--terse", is_flag=True, help="The files hold commands and fragments, one a line.")
@click.option("--most", type=int, help="With --terse, label a sample of so many lines a file.")
@click.option("-o", "--output", type=Path, required=True, help="Compressed if it ends in .xz.")
def main(files: tuple[Path, ...], model: str, terse: bool, most: int | None, output: Path) -> None:
    nlp = load(model, terse)
    opener = lzma.open if output.suffix == ".xz" else open
    with opener(output, "wt", encoding="utf-8", newline="\n") as to:
        for path in files:
            text = path.read_text(encoding="utf-8")
            lines = label_terse(nlp, text, most) if terse else label_prose(nlp, text)
            to.writelines(f"{line}\n" for line in [f"# {path.stem}", *dict.fromkeys(lines)])
            to.flush()


if __name__ == "__main__":
    main()
