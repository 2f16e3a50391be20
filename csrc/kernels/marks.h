/* One bit for each byte of a block's text.
 *
 * Where the rows lie in one stretch, testing the stretch a vector at a time and then reading each
 * row's bits takes far fewer vector steps than testing each row. */
#ifndef SX_MARKS_H
#define SX_MARKS_H

#include "vm/texts.h"

enum { SX_MOST_MARKED_BYTES = SX_ONE_ROW ? 0 : 1 << 16, SX_MARKS_READ = 56 };

typedef struct {
    SxText stretch;
    uint64_t word[SX_MOST_MARKED_BYTES / 64 + 2];
} SxMarks;

SX_INLINE bool sx_can_mark(const SxRegister *text)
{
    return !SX_ONE_ROW && text->stretch.len && text->stretch.len + 1 <= SX_MOST_MARKED_BYTES;
}

/* Marks each byte whose lane is set in `test`, an expression of the vector's address `at`. */
#define SX_MARK(marks, text, test)                                                                 \
    do {                                                                                           \
        SxText stretch_ = (marks)->stretch = (text)->stretch;                                      \
        (marks)->word[(stretch_.len + 63) / 64] = 0;                                               \
        for (size_t done_ = 0; done_ < stretch_.len; done_ += 64) {                                \
            SxVec lanes_[4];                                                                       \
            for (size_t k_ = 0; k_ < 4; k_++) {                                                    \
                const uint8_t *at = stretch_.ptr + done_ + 16 * k_;                                \
                lanes_[k_] = (test);                                                               \
            }                                                                                      \
            (marks)->word[done_ / 64] = sx_vec_bits64(lanes_[0], lanes_[1], lanes_[2], lanes_[3]); \
        }                                                                                          \
        (marks)->word[stretch_.len / 64] &= sx_low_bits(stretch_.len % 64);                        \
    } while (0)

/* The marks of the first SX_MARKS_READ bytes from a text's start. An empty text may lie outside
 * the stretch, and then gets bits that mean nothing. */
SX_INLINE uint64_t sx_marks_of(const SxMarks *marks, SxText text)
{
    size_t at = ((uintptr_t)text.ptr - (uintptr_t)marks->stretch.ptr) & 0xFFFF;
    return sx_load64((const uint8_t *)marks->word + at / 8) >> at % 8;
}

/* Lists the rows that have a mark, where they have offsets. Gives false if marks are so many that
 * reading each row's would be quicker. */
SX_OUT_OF_LINE bool sx_marked_rows(const SxCall *call, const SxMarks *marks,
                                   const uint32_t *offsets, SxRowList *found)
{
    uint16_t words[SX_MOST_MARKED_BYTES / 64 + 1], *rows = found->row_at;
    uint32_t places[SX_MOST_ROWS / 8 + SX_SEARCHES];
    size_t word_count = 0, count = 0, most = sx_rows(call) / 8;
    for (size_t word = 0; word < (marks->stretch.len + 63) / 64; word++) {
        words[word_count] = (uint16_t)word;
        word_count += marks->word[word] != 0;
    }
    if (word_count > most)
        return false;
    for (size_t k = 0; k < word_count; k++) {
        for (uint64_t bits = marks->word[words[k]]; bits; bits &= bits - 1) {
            if (count >= most)
                return false;
            places[count++] = offsets[0] + 64u * words[k] + sx_lowest_bit(bits);
        }
    }
    sx_find_rows_holding(offsets, sx_rows(call), places, count, rows);
    found->count = 0;
    for (size_t k = 0, last = SIZE_MAX; k < count; k++) {
        size_t row = rows[found->count] = rows[k];
        found->count += row != last;
        last = row;
    }
    return true;
}

#endif
