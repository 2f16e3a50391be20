# cython: boundscheck=False, wraparound=False, cdivision=True, language_level=3
"""Learns the tagger's weights by AdaGrad on the softmax loss, with its own choices as context."""

from libc.math cimport expf, sqrtf
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ssisexpr.terms._lexicon cimport Lexicon
from ssisexpr.terms._scanner cimport Scanner
from ssisexpr.terms._tagger cimport (
    BY_FLAGS, CLASSES, MAX_SENTENCE, PUNCTUATION, RARE, ROWS, TO_PREDICT, Sentence, Word,
)

import numpy as np

from . import lexicon as lexicon_rules


cdef extern from "terms/tagger.h":
    enum:
        GLANCE_FEATURES "SX_GLANCE_FEATURES"
        FEATURES "(SX_GLANCE_FEATURES + SX_LOOK_FEATURES)"
        SX_SCALE

    ctypedef struct Outline "SxOutline":
        pass

    Outline sx_outline(const Word *words, size_t count, uint32_t style)
    void sx_glance_features(const Word *word, uint32_t style, uint32_t *rows)
    void sx_look_features(const Word *word, Outline outline, uint32_t *rows)


cdef float RATE = 0.1, DAMPING = 0.3, SURE = 0.995
cdef double DROPOUT = 0.2  # the share of features left out at each step, so that none is relied on
cdef double SECOND_CLASS_SHARE = lexicon_rules.SECOND_CLASS_SHARE
cdef uint32_t MOST_FORGOTTEN = 4


cdef class Learner:
    cdef Scanner scanner
    cdef Sentence sentence
    cdef const uint32_t[:, ::1] counts  # by word, its uses in each class
    cdef float[:, :, ::1] table  # by row: the weights, and the sums of their squared gradients
    cdef uint64_t state
    cdef public size_t right, seen

    def __init__(self, Lexicon lexicon, bytes counts, uint64_t seed):
        self.scanner = Scanner(True)
        self.sentence = Sentence(lexicon, self.scanner)
        self.counts = np.frombuffer(counts, np.uint32).reshape(-1, CLASSES)
        self.table = np.zeros((ROWS, 2, CLASSES), np.float32)
        self.state = seed

    def weights(self):
        """On the scale of the model's bytes."""
        return np.asarray(self.table)[:, 0] * SX_SCALE

    def learn(self, bytes text, bytes labels):
        self.scanner.begin_with(text.decode())
        self.sentence.cursor = 0
        while self.sentence.read():
            self.learn_sentence(labels)

    cdef void learn_sentence(self, const uint8_t *labels_by_byte) noexcept:
        """The glance learns to do without the second look, and then the two learn together."""
        cdef Word *words = self.sentence.words
        cdef size_t count = self.sentence.count, at
        cdef uint32_t style = self.sentence.style
        cdef uint32_t rows[FEATURES]
        cdef uint8_t labels[MAX_SENTENCE]
        cdef bint is_open[MAX_SENTENCE]
        for at in range(count):
            labels[at] = labels_by_byte[self.sentence.items[at].token.start]
            if words[at].tag != PUNCTUATION:
                self.make_less_known(words + at, labels[at])
            is_open[at] = words[at].tag == TO_PREDICT
        for at in range(count):
            if is_open[at]:
                sx_glance_features(words + at, style, rows)
                words[at].tag = self.step(rows, GLANCE_FEATURES, labels[at])

        cdef Outline outline = sx_outline(words, count, style)
        for at in range(count):
            if is_open[at]:
                sx_glance_features(words + at, style, rows)
                sx_look_features(words + at, outline, rows + <int>GLANCE_FEATURES)
                words[at].tag = self.step(rows, FEATURES, labels[at])
                self.seen += labels[at] < CLASSES
                self.right += labels[at] == words[at].tag

    cdef inline double random(self) noexcept:
        self.state = self.state * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.state >> 11) / <double>(1ULL << 53)

    cdef void make_less_known(self, Word *word, uint8_t label) noexcept:
        """The lexicon has seen this very use, as it will not have in users' text.

        So some words, the rare ones most, are shown as unknown. The others get the signature that
        they would have without a few uses of this class.
        """
        cdef uint32_t uses[CLASSES]
        cdef uint32_t total = word.identity == RARE
        cdef int tag
        if word.identity > RARE:
            for tag in range(CLASSES):
                uses[tag] = self.counts[word.identity - RARE - 1, tag]
                total += uses[tag]
        if self.random() < 1.4 / (2 + total):
            if self.random() < 0.25 and not word.last_part:
                word.flags, word.guess = 0, BY_FLAGS
            word.identity, word.signature, word.capital_rate = RARE, word.guess, 0
            word.tag = TO_PREDICT
        elif word.identity > RARE and label < CLASSES:
            uses[label] -= min(uses[label], 1 + <uint32_t>(MOST_FORGOTTEN * self.random()))
            word.signature = signature_of(uses) or word.signature

    cdef uint8_t step(self, uint32_t *rows, int count, uint8_t label) noexcept:
        """Returns the class that `rows` chose before they learned from this word."""
        cdef float odds[CLASSES]
        cdef float *table = &self.table[0, 0, 0]
        cdef float *row
        cdef float total = 0, highest
        cdef int k, tag, best = 0, kept = 0
        for k in range(count):
            rows[kept] = rows[k]
            kept += self.random() >= DROPOUT
        for tag in range(CLASSES):
            odds[tag] = 0
        for k in range(kept):
            row = table + rows[k] * 2 * CLASSES
            for tag in range(CLASSES):
                odds[tag] += row[tag]
        for tag in range(CLASSES):
            best = tag if odds[tag] > odds[best] else best
        if label >= CLASSES:
            return <uint8_t>best

        highest = odds[best]
        for tag in range(CLASSES):
            odds[tag] = expf(odds[tag] - highest)
            total += odds[tag]
        if odds[label] < SURE * total:
            for tag in range(CLASSES):
                odds[tag] = odds[tag] / total - (tag == label)
            for k in range(kept):
                row = table + rows[k] * 2 * CLASSES
                for tag in range(CLASSES):
                    row[CLASSES + tag] += odds[tag] * odds[tag]
                    row[tag] -= RATE * odds[tag] / sqrtf(row[CLASSES + tag] + DAMPING)
        return <uint8_t>best


cdef uint32_t signature_of(const uint32_t *uses) noexcept:
    """As Usage.traits in lexicon.py makes it, or 0 if there are no uses."""
    cdef uint32_t total = 0, most = 0
    cdef int tag, first = 0, second
    for tag in range(CLASSES):
        total += uses[tag]
        first = tag if uses[tag] > uses[first] else first
    second = first
    for tag in range(CLASSES):
        if tag != first and uses[tag] > most and uses[tag] >= SECOND_CLASS_SHARE * total:
            second, most = tag, uses[tag]
    return <uint32_t>(1 + first + 32 * second) if total else 0
