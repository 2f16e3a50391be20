/* The part-of-speech tagger: two linear models over hashed features.
 *
 * A glance at a word and its neighbours settles most tags. Where it leaves a doubt, a second look
 * adds more features, among them the tags on both sides.
 *
 * The trainer shares these features. A change to them needs a new model, and a new version in
 * ssisexpr/terms/model.py. All sums are of integers, so every platform gives the same tags. */
#ifndef SX_TERMS_TAGGER_H
#define SX_TERMS_TAGGER_H

#include "terms/sums.h"

/* The glance has rows of its own, few enough to stay in the cache. */
#define SX_GLANCE_BITS 15
#define SX_LOOK_BITS 16
#define SX_ROWS ((1 << SX_GLANCE_BITS) + (1 << SX_LOOK_BITS))
#define SX_GLANCE_FEATURES 12
#define SX_LOOK_FEATURES 28
#define SX_SCALE 32             /* a weight of 1, in log odds */
#define SX_DOUBT (2 * SX_SCALE) /* a class this close to the best is a rival */
#define SX_MAX_SENTENCE 256     /* tokens; a longer sentence is tagged in pieces */
#define SX_MAX_PASSAGE 512      /* words, with the gaps between sentences */
#define SX_MAX_SENTENCES (SX_MAX_PASSAGE / 3)

/* The first SX_CLASSES are predicted, each by one signed byte of a row of weights. */
enum {
    SX_NOUN, SX_NOUNS, SX_NAME, SX_NAMES, SX_ADJECTIVE, SX_NUMBER,
    SX_VERB, SX_VERB_S, SX_VERB_PAST, SX_PARTICIPLE, SX_VERB_ING, SX_MODAL,
    SX_DETERMINER, SX_PRONOUN, SX_PREPOSITION, SX_OTHER_WORD,
    SX_CLASSES, SX_PUNCTUATION = SX_CLASSES, SX_NO_WORD, SX_TO_PREDICT
};

/* What the tagger sees of a token. Two that are SX_NO_WORD stand on each side of a sentence. */
typedef struct {
    uint32_t identity;  /* its number in the lexicon; 1 if too rare to have one of its own */
    uint32_t last_part; /* the identity of its last hyphenated part */
    uint32_t beginning; /* its first three bytes */
    uint32_t ending;    /* its last four, the very last highest */
    uint16_t signature; /* its commonest classes, or else `guess` */
    uint16_t guess;     /* the signature of its last part, or else its flags */
    uint16_t flags;     /* what the dictionary says it can be */
    uint8_t capital_rate, shape, marks;
    uint8_t tag;      /* SX_TO_PREDICT at first, unless it is beyond doubt */
    uint8_t sentence; /* its number in the passage */
    bool is_first;
} SxWord;

typedef struct {
    uint16_t start, count, style;
} SxExtent;

/* Sentences that are tagged together, as one alone is too short to keep the processor busy. */
typedef struct {
    SxWord words[SX_MAX_PASSAGE];
    SxExtent sentences[SX_MAX_SENTENCES];
    size_t size, sentence_count;
} SxPassage;

/* What the second look sees of the whole sentence. */
typedef struct {
    const SxWord *first_verb, *last_verb; /* of those that can have a subject */
    uint32_t style;
} SxOutline;

SX_INLINE SxOutline sx_outline(const SxWord *words, size_t count, uint32_t style)
{
    SxOutline outline = {words + count, words, style};
    for (const SxWord *word = words; word < words + count; word++) {
        bool is_verb = word->tag >= SX_VERB && word->tag <= SX_VERB_PAST;
        outline.first_verb = is_verb && word < outline.first_verb ? word : outline.first_verb;
        outline.last_verb = is_verb ? word : outline.last_verb;
    }
    return outline;
}

/* Linear, so that features of the same values share their multiplications. */
SX_INLINE uint32_t sx_hash(uint32_t feature, uint32_t a, uint32_t b, uint32_t c)
{
    return a * 0x9E3779B1u + b * 0xC13FA9A9u + c * 0x91E10DA5u + feature * 0xD1B54A33u;
}

/* Each of these two writes the rows of weights that speak for `word`. */
SX_INLINE void sx_glance_features(const SxWord *word, uint32_t style, uint32_t *rows)
{
    const SxWord *before = word - 1, *after = word + 1;
    uint32_t w = word->identity, s = word->signature;
    uint32_t look = word->shape + 8 * style, placed = 2 * look + word->is_first;
    uint32_t n = 0;

#define SX_FEATURE(a, b, c) (*rows++ = sx_hash(n++, a, b, c) >> (32 - SX_GLANCE_BITS))
    SX_FEATURE(w, 0, 0);
    SX_FEATURE(s, 0, 0);
    SX_FEATURE(word->flags, look, 0);
    SX_FEATURE(word->ending >> 16, 0, 0);
    SX_FEATURE(word->ending >> 8, 0, 0);
    SX_FEATURE(word->ending >> 24, placed, word->marks);
    SX_FEATURE(s, placed, word->capital_rate);
    SX_FEATURE(before->identity, 0, 0);
    SX_FEATURE(after->identity, 0, 0);
    SX_FEATURE(s, before->signature, 0);
    SX_FEATURE(s, after->signature, 0);
    SX_FEATURE(before->shape + 8u * after->shape, placed, word->capital_rate);
#undef SX_FEATURE
}

SX_INLINE void sx_look_features(const SxWord *word, SxOutline outline, uint32_t *rows)
{
    const SxWord *before = word - 1, *after = word + 1, *beyond = after;
    uint32_t w = word->identity, s = word->signature, f = word->flags;
    uint32_t placed = 2 * (word->shape + 8 * outline.style) + word->is_first;
    uint32_t t1 = before->tag, t2 = word[-2].tag, ahead = after->tag + 32u * word[2].tag;
    uint32_t verbs = (outline.first_verb < word) + 2u * (outline.last_verb > word);
    uint32_t n = 0;

    /* What follows the next few nouns tells "Report server is down" from "Report server errors". */
    while (beyond->tag <= SX_NUMBER && beyond < word + 5)
        beyond++;

#define SX_FEATURE(a, b, c)                                                                        \
    (*rows++ = (1 << SX_GLANCE_BITS) + (sx_hash(n++, a, b, c) >> (32 - SX_LOOK_BITS)))
    SX_FEATURE(word->ending >> 16, word->ending & 0xFFFF, 0);
    SX_FEATURE(word->beginning, 0, 0);
    SX_FEATURE(word->last_part, 0, 0);
    SX_FEATURE(w, placed, 0);

    SX_FEATURE(word[-2].identity, 0, 0);
    SX_FEATURE(word[2].identity, 0, 0);
    SX_FEATURE(before->ending >> 8, 0, 0);
    SX_FEATURE(after->ending >> 8, 0, 0);
    SX_FEATURE(after->signature, word[2].signature, 0);
    SX_FEATURE(after->flags, after->shape, outline.style);

    SX_FEATURE(w, after->signature, 0);
    SX_FEATURE(s, before->identity, 0);
    SX_FEATURE(s, after->identity, 0);
    SX_FEATURE(w, before->identity, 0);
    SX_FEATURE(w, after->identity, 0);

    SX_FEATURE(t2, t1, word->shape);
    SX_FEATURE(w, t1, 0);
    SX_FEATURE(f, t1, 0);
    SX_FEATURE(s, t1, t2);
    SX_FEATURE(s, t1, after->signature);
    SX_FEATURE(t2, before->identity, 0);

    SX_FEATURE(s, t1, verbs);
    SX_FEATURE(s, t1, after->tag);
    SX_FEATURE(w, t1 == SX_NO_WORD, after->tag);
    SX_FEATURE(ahead, t1, verbs);
    SX_FEATURE(beyond->tag + 32u * (beyond > after), t1, verbs);
    SX_FEATURE(after->signature, t1, word[2].tag);
    SX_FEATURE(after->identity, t1, 0);
#undef SX_FEATURE
}

/* Brings rows only as far as the second-level cache, which is quicker for so many. */
SX_INLINE void sx_fetch_rows(const int8_t *weights, const uint32_t *rows, size_t count)
{
    for (size_t k = 0; k < count; k++)
        SX_PREFETCH_TO_L2(weights + (size_t)rows[k] * SX_CLASSES);
}

/* `rivals` has a bit for each class near the best. A doubt matters if it can change a term. */
SX_INLINE bool sx_is_in_doubt(uint32_t rivals)
{
    return ((rivals & (rivals - 1)) != 0) & ((rivals & ((2u << SX_NUMBER) - 1)) != 0);
}

/* The rows of a word are found this many words before they are added, and come to the cache
 * meanwhile. It is a power of two. */
#define SX_AHEAD 16

typedef int16_t SxSums[SX_CLASSES];

/* Tags the words in `listed`, and gives their `sums` by place in the passage. Leaves in `listed`
 * those that are still in doubt, and returns their number. */
SX_OUT_OF_LINE size_t sx_glance(const int8_t *weights, SxPassage *passage, uint16_t *listed,
                                size_t count, SxSums *sums)
{
    uint32_t rows[SX_AHEAD][SX_GLANCE_FEATURES], rivals[SX_MAX_PASSAGE];
    for (size_t k = 0; k < count + SX_AHEAD; k++) {
        uint32_t *turn = rows[k % SX_AHEAD];
        if (k >= SX_AHEAD) {
            size_t at = listed[k - SX_AHEAD];
            memset(sums[at], 0, sizeof sums[at]);
            sx_add_rows(sums[at], weights, turn, SX_GLANCE_FEATURES);
            uint8_t tag = sx_greatest(sums[at]);
            rivals[k - SX_AHEAD] = sx_near_greatest(sums[at], SX_DOUBT);
            passage->words[at].tag = tag;
        }
        if (k < count) {
            const SxWord *word = passage->words + listed[k];
            sx_glance_features(word, passage->sentences[word->sentence].style, turn);
            sx_fetch_rows(weights, turn, SX_GLANCE_FEATURES);
        }
    }
    size_t doubts = 0;
    for (size_t k = 0; k < count; k++) {
        listed[doubts] = listed[k];
        doubts += sx_is_in_doubt(rivals[k]);
    }
    return doubts;
}

/* Tags the words in `listed` anew, from left to right. */
SX_OUT_OF_LINE void sx_look(const int8_t *weights, SxPassage *passage, const uint16_t *listed,
                            size_t count, SxSums *sums)
{
    SxWord *words = passage->words;
    SxOutline outlines[SX_MAX_SENTENCES];
    for (size_t k = 0; k < passage->sentence_count; k++) {
        SxExtent sentence = passage->sentences[k];
        outlines[k] = sx_outline(words + sentence.start, sentence.count, sentence.style);
    }

    uint32_t rows[SX_AHEAD][SX_LOOK_FEATURES];
    size_t stale = 0; /* before this word, rows were found with a tag that has changed since */
    for (size_t k = 0; k < count + SX_AHEAD; k++) {
        uint32_t *turn = rows[k % SX_AHEAD];
        if (k >= SX_AHEAD) {
            size_t at = listed[k - SX_AHEAD];
            if (SX_UNLIKELY(at < stale))
                sx_look_features(words + at, outlines[words[at].sentence], turn);
            sx_add_rows(sums[at], weights, turn, SX_LOOK_FEATURES);
            uint8_t tag = sx_greatest(sums[at]);
            stale = tag == words[at].tag ? stale : at + 3;
            words[at].tag = tag;
        }
        if (k < count) {
            const SxWord *word = words + listed[k];
            sx_look_features(word, outlines[word->sentence], turn);
            sx_fetch_rows(weights, turn, SX_LOOK_FEATURES);
        }
    }
}

/* Gives each word its tag. `weights` is SX_ROWS rows of SX_CLASSES bytes.
 *
 * Each step goes over a list of the words that need it, so that it takes no branch by the text. The
 * lists are made in loops of their own, or loads would wait to learn where each store goes. */
SX_INLINE void sx_tag(const int8_t *weights, SxPassage *passage)
{
    SxSums sums[SX_MAX_PASSAGE];
    uint16_t listed[SX_MAX_PASSAGE];
    size_t count = 0;
    for (uint16_t at = 0; at < passage->size; at++) {
        listed[count] = at;
        count += passage->words[at].tag == SX_TO_PREDICT;
    }
    count = sx_glance(weights, passage, listed, count, sums);
    sx_look(weights, passage, listed, count, sums);
}

#endif
