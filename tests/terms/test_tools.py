"""The scripts that build the model, as far as they run without spaCy, WordNet and a treebank."""

import random
import unicodedata
from pathlib import Path

import pytest

from ssisexpr.terms._lexicon import Trait
from tools.tagger.corpus import Class, align, read_lines
from tools.tagger.dictionary import Flag
from tools.tagger.fragments import fragments
from tools.tagger.gather import SOURCES, texts_in
from tools.tagger.quality import measure

ROOT = Path(__file__).parents[2]
TREEBANK = """\
# text = The geese saw a garden gate.
1	The	the	DET	DT
2	geese	goose	NOUN	NNS
3	saw	see	VERB	VBD
4	a	a	DET	DT
5	garden	garden	NOUN	NN
6	gate	gate	VERB	VB
7	.	.	PUNCT	.

# text = See example.org
1	See	see	VERB	VB
2	example.org	example.org	X	ADD
"""


def test_labels_carry_over_to_our_words(tmp_path):
    path = tmp_path / "labelled.txt"
    line = "Someone/NN\t's/POS low/JJ\t-/HYPH\twater/NN mark/NN is/VBZ 42/CD\t./."
    path.write_text(f"# section\n{line}\n", encoding="utf-8")
    [(sentence, tokens)] = map(align, read_lines(path))
    assert sentence.text == b"Someone's low-water mark is 42."
    assert [(token.key, Class(token.label).name) for token in tokens] == [
        ("someone", "PRONOUN"),
        ("'s", "DETERMINER"),
        ("low-water", "ADJECTIVE"),
        ("mark", "NOUN"),
        ("is", "VERB_S"),
        ("00", "NUMBER"),
        (".", "PUNCTUATION"),
    ]
    assert Flag.COMMON_WORD == Trait.COMMON_WORD


def test_fragments_keep_the_labels_of_their_openings():
    line = "We/PRP must/MD replace/VB the/DT water/NN pump/NN\t,/, and/CC the/DT seal/NN leaks/VBZ"
    found = {fragment for seed in range(9) for fragment in fragments(line, random.Random(seed))}
    assert found == {"Replace/VB water/NN pump/XX", "Water/NN pump/NN", "Seal/NN leaks/VBZ"}


def test_only_short_and_wordy_lines_are_gathered():
    log = "- Fix the `pump` &amp; valve\n- Typo\n- 1.2.3 -> 1.2.4\n- See https://example.org\n"
    assert list(texts_in(log, SOURCES["libcurl4"].line)) == ["Fix the pump & valve"]


def test_quality_counts_a_wrong_term_against_precision(tmp_path):
    path = tmp_path / "tiny.conllu"
    path.write_text(TREEBANK, encoding="utf-8")
    nouns, phrases = measure(path, ["as written"])["as written"].values()
    assert nouns == pytest.approx((200 / 3, 100, 80))
    assert phrases == (0, 0, 0)


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="needs Python's Unicode 14")
def test_the_character_tables_are_up_to_date(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    from word_tables import tables

    assert tables() == (ROOT / "csrc/tables/words.inc").read_text(encoding="utf-8")
