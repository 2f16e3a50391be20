/* One vector pass notes every byte at which a mark may start. Cutting hops between those stops:
 * straight from one to the next while a row's fields are simple, and then with every test. */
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

/* The end of the text is a stop too. Returns the number of LFs. */
static size_t note_stops(const SxGrammar *grammar, const SxCut *cut)
{
    enum { STRETCH = 8192 }; /* stays in the nearest cache while its LFs are counted */
    SxByteSet firsts = {0};
    add_first_bytes(&firsts, grammar->row_ends);
    add_first_bytes(&firsts, (SxMarks){&grammar->quote, 1});
    for (uint32_t k = 0; k < grammar->field_count; k++)
        add_first_bytes(&firsts, (SxMarks){&grammar->fields[k].delimiter, 1});
    const uint8_t *text = cut->text;
    uint8_t *to = cut->stops;
    size_t left = cut->size, line_feeds = 0;
    while (left >= 64) {
        size_t size = left < STRETCH ? left - left % 64 : STRETCH;
        for (size_t at = 0; at < size; at += 64, to += 8) {
            SxVec found[4];
            sx_candidate_lanes(&firsts, text + at, found);
            sx_store64(to, sx_vec_bits64(found[0], found[1], found[2], found[3]));
        }
        line_feeds += sx_count_byte(text, size, '\n');
        text += size, left -= size;
    }
    uint64_t last = (uint64_t)1 << left;
    for (size_t at = 0; at < left; at++)
        last |= (uint64_t)firsts.has[text[at]] << at;
    sx_store64(to, last);
    sx_store64(to + 8, 0);
    return line_feeds + sx_count_byte(text, left, '\n');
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

/* The first `count` fields of each row have no width, and marks of one byte that differ. */
typedef struct {
    uint32_t count;
    int delimiter, quote; /* -1 if absent */
} SimpleFields;

static int only_byte(SxMark mark) { return mark.size == 1 ? mark.bytes[0] : -1; }

static SimpleFields find_simple_fields(const SxGrammar *grammar, const SxByteSet *row_ends)
{
    const SxField *fields = grammar->fields;
    SimpleFields simple = {0, only_byte(fields[0].delimiter), only_byte(grammar->quote)};
    if (simple.delimiter >= 0 &&
        (simple.delimiter == simple.quote || row_ends->has[simple.delimiter]))
        simple.delimiter = -1;
    if (grammar->spaced || grammar->quote.size > 1 ||
        (simple.quote >= 0 && row_ends->has[simple.quote]))
        return simple;
    for (; simple.count < grammar->field_count && !fields[simple.count].width; simple.count++)
        if (simple.count + 1 < grammar->field_count &&
            (simple.delimiter < 0 || only_byte(fields[simple.count].delimiter) != simple.delimiter))
            break;
    return simple;
}

/* The stops that are still to come in the 64 bytes from `start`. */
typedef struct {
    uint64_t bits;
    size_t start;
} Window;

/* Fails near the end of the text, so that the byte after a stop can always be read. */
SX_INLINE bool open_window(Text t, Window *window, size_t start)
{
    if (SX_UNLIKELY(start + 64 >= t.size))
        return false;
    const uint8_t *from = t.stops + start / 8;
    *window =
        (Window){sx_load64(from) >> start % 8 | sx_load64(from + 1) << (8 - start % 8), start};
    return true;
}

SX_INLINE bool take_stop(Text t, Window *window, size_t *stop)
{
    while (SX_UNLIKELY(!window->bits))
        if (!open_window(t, window, window->start + 64))
            return false;
    *stop = window->start + sx_lowest_bit(window->bits);
    window->bits &= window->bits - 1;
    return true;
}

/* The field at `at`, supposing that it ends at `*stop`: the first that is outside its quotes. */
SX_INLINE bool guess_field(Text t, Window *window, size_t at, int quote, const SxField *field,
                           SxCell *cell, size_t *stop)
{
    if (!take_stop(t, window, stop))
        return false;
    if (t.text[at] != quote || !field->quoted) {
        *cell = (SxCell){(uint32_t)at, (uint32_t)(*stop - at)};
        return true;
    }
    size_t close;
    do
        if (!take_stop(t, window, &close))
            return false;
    while (SX_UNLIKELY(t.text[close] != quote));
    *cell = (SxCell){(uint32_t)at + 1, (uint32_t)(close - at - 1)};
    return take_stop(t, window, stop) && *stop == close + 1;
}

/* Cuts the row's fields for as long as each guess is right, and returns how many that was. */
SX_INLINE uint32_t cut_simple_fields(Text t, SimpleFields simple, SxCut *cut, SxCell *cells,
                                     End *end)
{
    const SxField *fields = t.grammar->fields;
    size_t last = t.grammar->field_count - 1, at = cut->used, k = 0, stop;
    Window window;
    SxCell cell;
    if (!simple.count || !open_window(t, &window, at))
        return 0;
    for (size_t inner = simple.count < last ? simple.count : last; k < inner; k++, at = stop + 1) {
        if (!guess_field(t, &window, at, simple.quote, &fields[k], &cell, &stop) ||
            SX_UNLIKELY(t.text[stop] != simple.delimiter))
            break;
        cells[k] = cell;
        cut->bytes[k] += cell.size;
    }
    end->next = (uint32_t)at;
    if (k < last || k == simple.count ||
        !guess_field(t, &window, at, simple.quote, &fields[k], &cell, &stop))
        return (uint32_t)k;
    uint32_t size = row_end_at(t, (uint32_t)stop);
    if (!size)
        return (uint32_t)k;
    cells[k] = cell;
    cut->bytes[k] += cell.size;
    *end = (End){(uint32_t)stop, (uint32_t)stop + size, BY_ROW_END};
    return (uint32_t)k + 1;
}

/* Adds the row at cut->used, unless it is unfinished or overlong. */
SX_INLINE bool cut_row(Text t, SimpleFields simple, SxCut *cut)
{
    const SxGrammar *grammar = t.grammar;
    uint32_t count = grammar->field_count;
    SxCell *cells = cut->cells + (size_t)cut->rows * (count + 1);
    End end = {cut->used, cut->used, BY_WIDTH};
    uint32_t k = cut_simple_fields(t, simple, cut, cells, &end);
    for (; SX_UNLIKELY(k < count) && end.how != BY_ROW_END; k++) {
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
    size_t line_feeds = note_stops(grammar, result);
    SimpleFields simple = find_simple_fields(grammar, &row_ends);

    Text t = {&own, cut.text, cut.stops, cut.size, row_ends.has};
    while (cut.used < cut.size && cut.rows < cut.most_rows) {
        uint32_t past = blanks.has[t.text[cut.used]] ? past_blank_row(t, cut.used) : 0;
        if (past) {
            cut.used = past;
            cut.blank_rows++;
        } else if (!cut_row(t, simple, &cut)) {
            break;
        }
    }
    cut.bytes[own.field_count] = cut.used;
    line_feeds -= sx_count_byte(cut.text + cut.used, cut.size - cut.used, '\n');
    cut.line_feeds = (uint32_t)line_feeds;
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
    const uint8_t *text = cut->text;
    const SxCell *cells = cut->cells + column.field;
    size_t stride = (size_t)grammar->field_count + 1, text_size = cut->size;
    uint8_t *to = column.text + column.offsets[first];
    for (size_t row = first; row < end; row++) {
        SxCell cell = cells[row * stride];
        const uint8_t *from = text + cell.start;
        /* The flag for doubled quotes is larger than any text, so it fails this test too. */
        if (SX_LIKELY((size_t)cell.start + cell.size + SX_COPY_SLACK <= text_size))
            to = sx_copy_short(to, from, cell.size);
        else if (cell.size & SX_HAS_DOUBLED_QUOTES)
            to = copy_undoubled(to, from, cell.size & ~SX_HAS_DOUBLED_QUOTES, grammar->quote);
        else
            to = (uint8_t *)memcpy(to, from, cell.size) + cell.size;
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
