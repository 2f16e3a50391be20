/* One vector pass notes every byte at which a mark may start. Cutting hops between those stops. */
#include "rows/cut.h"

typedef struct {
    const SxGrammar *grammar;
    const uint8_t *text;
    const uint8_t *stops;
    uint32_t size;
    const bool *starts_row_end; /* by byte */
} Text;

typedef enum { BY_DELIMITER, BY_ROW_END, BY_WIDTH, NOT_YET } Ending;

/* Where a field stops and why, and where the next starts. */
typedef struct {
    uint32_t at, next;
    Ending how;
} End;

static void add_first_bytes(SxByteSet *set, SxMarks marks)
{
    for (uint32_t k = 0; k < marks.count; k++)
        if (marks.each[k].size)
            sx_byte_set_add(set, marks.each[k].bytes[0]);
}

/* The end of the text is a stop too. */
static void note_stops(const SxGrammar *grammar, const SxCut *cut)
{
    SxByteSet firsts = {0};
    add_first_bytes(&firsts, grammar->row_ends);
    add_first_bytes(&firsts, (SxMarks){&grammar->quote, 1});
    for (uint32_t k = 0; k < grammar->field_count; k++)
        add_first_bytes(&firsts, (SxMarks){&grammar->fields[k].delimiter, 1});
    const uint8_t *text = cut->text;
    uint8_t *to = cut->stops;
    size_t left = cut->size;
    for (; left >= 64; left -= 64, text += 64, to += 8)
        sx_store64(to, sx_bytes_in(&firsts, text, left));
    sx_store64(to, sx_bytes_in(&firsts, text, left) | (uint64_t)1 << left);
    sx_store64(to + 8, 0);
}

/* The first stop from `at`, which is at most the text's size. */
SX_INLINE uint32_t next_stop(Text t, uint32_t at)
{
    for (;; at += 56) {
        uint64_t bits = sx_load64(t.stops + at / 8) >> at % 8;
        if (SX_LIKELY(bits))
            return at + sx_lowest_bit(bits);
    }
}

SX_INLINE bool is_at(Text t, uint32_t at, SxMark mark)
{
    if (!mark.size || t.size - at < mark.size || t.text[at] != mark.bytes[0])
        return false;
    for (uint32_t k = 1; SX_UNLIKELY(k < mark.size); k++)
        if (t.text[at + k] != mark.bytes[k])
            return false;
    return true;
}

/* The size of the one of `marks` that is at `at`, or 0. */
SX_INLINE uint32_t mark_at(Text t, uint32_t at, SxMarks marks)
{
    for (uint32_t k = 0; k < marks.count; k++)
        if (is_at(t, at, marks.each[k]))
            return marks.each[k].size;
    return 0;
}

SX_INLINE uint32_t row_end_at(Text t, uint32_t at)
{
    return at < t.size && t.starts_row_end[t.text[at]] ? mark_at(t, at, t.grammar->row_ends) : 0;
}

SX_INLINE End delimited_end(Text t, uint32_t at, SxMark delimiter, bool row_may_end)
{
    for (; (at = next_stop(t, at)) < t.size; at++) {
        uint32_t size = row_may_end ? row_end_at(t, at) : 0;
        if (size)
            return (End){at, at + size, BY_ROW_END};
        if (is_at(t, at, delimiter))
            return (End){at, at + delimiter.size, BY_DELIMITER};
    }
    return (End){at, at, NOT_YET};
}

/* The place after `count` characters, or one past the text if it has fewer. */
static uint32_t past_characters(Text t, uint32_t at, uint32_t count)
{
    while (count >= 8 && t.size - at >= 8 && !(sx_load64(t.text + at) & 0x8080808080808080u))
        at += 8, count -= 8;
    for (; count && at < t.size; count--)
        do
            at++;
        while (at < t.size && (t.text[at] & 0xC0) == 0x80);
    return count ? t.size + 1 : at;
}

static End fixed_end(Text t, uint32_t at, uint32_t width)
{
    uint32_t end = t.grammar->counts_bytes ? at + width : past_characters(t, at, width);
    for (; at < end && at < t.size; at++) {
        uint32_t size = row_end_at(t, at);
        if (size)
            return (End){at, at + size, BY_ROW_END};
    }
    return (End){end, end, end <= t.size ? BY_WIDTH : NOT_YET};
}

/* The quote that closes the text which starts at `at`, or the end of all text. */
SX_INLINE uint32_t closing_quote(Text t, uint32_t at, uint32_t *flags)
{
    SxMark quote = t.grammar->quote;
    while ((at = next_stop(t, at)) < t.size) {
        if (!is_at(t, at, quote)) {
            at++;
        } else if (is_at(t, at + quote.size, quote)) {
            at += 2 * quote.size;
            *flags = SX_HAS_DOUBLED_QUOTES;
        } else {
            break;
        }
    }
    return at;
}

/* A misquoted field is given as it stands, quotes and all. */
SX_INLINE End cut_field(Text t, uint32_t at, const SxField *field, bool row_may_end, SxCell *cell,
                        bool *misquoted)
{
    SxMark quote = t.grammar->quote;
    End end;
    if (SX_UNLIKELY(field->width)) {
        end = fixed_end(t, at, field->width);
    } else if (field->quoted && is_at(t, at, quote)) {
        uint32_t flags = 0, start = at + quote.size, close = closing_quote(t, start, &flags);
        if (close == t.size)
            return (End){close, close, NOT_YET};
        end = delimited_end(t, close + quote.size, field->delimiter, row_may_end);
        if (SX_LIKELY(end.at == close + quote.size)) {
            *cell = (SxCell){start, (close - start) | flags};
            return end;
        }
        *misquoted = true;
    } else {
        end = delimited_end(t, at, field->delimiter, row_may_end);
    }
    *cell = (SxCell){at, end.at - at};
    return end;
}

/* The place after the blank row at `at`, or 0 if that row is not blank. */
static uint32_t past_blank_row(Text t, uint32_t at)
{
    for (uint32_t size;; at += size) {
        if ((size = row_end_at(t, at)))
            return at + size;
        if (!(size = mark_at(t, at, t.grammar->filler)))
            return 0;
    }
}

/* Adds the row at cut->used, unless it is unfinished or overlong. */
SX_INLINE bool cut_row(Text t, SxCut *cut)
{
    const SxGrammar *grammar = t.grammar;
    uint32_t count = grammar->field_count, k = 0;
    SxCell *cells = cut->cells + (size_t)cut->rows * (count + 1);
    End end = {cut->used, cut->used, BY_WIDTH};
    for (; k < count && end.how != BY_ROW_END; k++) {
        uint32_t at = end.next;
        if (SX_UNLIKELY(grammar->spaced) && k && at < t.size && t.text[at] == ' ')
            at++;
        bool misquoted = false, row_may_end = grammar->short_rows_end || k + 1 == count;
        end = cut_field(t, at, &grammar->fields[k], row_may_end, &cells[k], &misquoted);
        if (SX_UNLIKELY(end.how == NOT_YET))
            return false;
        if (SX_UNLIKELY(misquoted) && cut->misquoted[k] == SX_NO_ROW)
            cut->misquoted[k] = cut->rows;
        cut->bytes[k] += cells[k].size & ~SX_HAS_DOUBLED_QUOTES;
    }
    if (SX_UNLIKELY(end.how != BY_ROW_END) && grammar->row_ends.count) {
        End rest = delimited_end(t, end.at, (SxMark){NULL, 0}, true);
        cut->overlong = rest.how == BY_ROW_END && rest.at > end.at;
        if (cut->overlong || rest.how == NOT_YET)
            return false;
        end = rest;
    }
    if (SX_UNLIKELY(k < count) && !cut->short_rows++)
        cut->first_short_row = cut->rows;
    for (; k < count; k++)
        cells[k] = (SxCell){end.at, 0};
    cells[count] = (SxCell){cut->used, end.at - cut->used};
    cut->used = end.next;
    cut->rows++;
    return true;
}

void sx_cut(const SxGrammar *grammar, SxCut *result)
{
    SxByteSet row_ends = {0}, blanks = {0};
    add_first_bytes(&row_ends, grammar->row_ends);
    if (grammar->skips_blank_rows) {
        add_first_bytes(&blanks, grammar->row_ends);
        add_first_bytes(&blanks, grammar->filler);
    }
    /* Copies, which the compiler knows that no store to a cell can change. */
    const SxGrammar own = *grammar;
    SxCut cut = *result;
    cut.rows = cut.used = cut.blank_rows = cut.short_rows = 0;
    cut.first_short_row = SX_NO_ROW;
    cut.overlong = false;
    for (uint32_t k = 0; k < own.field_count; k++)
        cut.misquoted[k] = SX_NO_ROW;
    note_stops(grammar, result);

    Text t = {&own, cut.text, cut.stops, cut.size, row_ends.has};
    while (cut.used < cut.size && cut.rows < cut.most_rows) {
        uint32_t past = blanks.has[t.text[cut.used]] ? past_blank_row(t, cut.used) : 0;
        if (past) {
            cut.used = past;
            cut.blank_rows++;
        } else if (!cut_row(t, &cut)) {
            break;
        }
    }
    cut.bytes[own.field_count] = cut.used;
    *result = cut;
}

static uint8_t *copy_undoubled(uint8_t *to, const uint8_t *from, uint32_t size, SxMark quote)
{
    Text t = {.text = from, .size = size};
    for (uint32_t at = 0; at < size;) {
        if (is_at(t, at, quote)) {
            memcpy(to, quote.bytes, quote.size);
            to += quote.size;
            at += 2 * quote.size;
        } else {
            *to++ = from[at++];
        }
    }
    return to;
}

static void gather_rows(const SxGrammar *grammar, const SxCut *cut, SxGathered column, size_t first,
                        size_t end)
{
    const uint8_t *text = cut->text, *text_end = text + cut->size;
    const SxCell *cells = cut->cells + column.field;
    size_t stride = (size_t)grammar->field_count + 1;
    uint8_t *to = column.text + column.offsets[first];
    for (size_t row = first; row < end; row++) {
        SxCell cell = cells[row * stride];
        if (SX_UNLIKELY(cell.size & SX_HAS_DOUBLED_QUOTES))
            to = copy_undoubled(to, text + cell.start, cell.size & ~SX_HAS_DOUBLED_QUOTES,
                                grammar->quote);
        else
            to = sx_copy_short(to, text + cell.start, cell.size, text_end);
        column.offsets[row + 1] = (int32_t)(to - column.text);
    }
}

void sx_gather(const SxGrammar *grammar, const SxCut *cut, const SxGathered *columns, size_t count)
{
    /* A band of rows stays in the cache from one column to the next. */
    size_t band = 16 + 1024 / grammar->field_count;
    for (size_t k = 0; k < count; k++)
        columns[k].offsets[0] = 0;
    for (size_t first = 0; first < cut->rows; first += band) {
        size_t end = first + band < cut->rows ? first + band : cut->rows;
        for (size_t k = 0; k < count; k++)
            gather_rows(grammar, cut, columns[k], first, end);
    }
}
