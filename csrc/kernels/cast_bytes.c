/* Casts to and from bytes, GUIDs and BLOBs. */
#include "base/encodings.h"
#include "vm/numbers.h"
#include "vm/text_results.h"

SX_INLINE size_t integer_bytes(const SxType *type)
{
    return type->id == SX_DT_I4 || type->id == SX_DT_UI4 ? 4 : 8;
}

static SxStatus bytes_from_exact(const SxCall *call)
{
    const SxType *from = call->argument_type[0];
    SxText *out = SX_RESULT;
    uint8_t *to = sx_room(call, sx_rows(call) * 8);
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        sx_store64(to, (uint64_t)sx_int_at(call->argument[0], from->kind, row));
        out[row] = sx_written(&to, to + integer_bytes(from));
    }
    sx_keep(call, to);
    call->out->reach = integer_bytes(from);
    return sx_fit(call);
}

static SxStatus exact_from_bytes(const SxCall *call)
{
    const SxText *bytes = SX_ARGUMENT(0);
    const SxType *type = call->type;
    SX_EACH_ROW (row) {
        uint64_t bits = sx_load64(bytes[row].ptr) & sx_first_bytes(integer_bytes(type));
        SxDec value = type->id == SX_DT_I4   ? sx_dec((int32_t)bits)
                      : type->id == SX_DT_I8 ? sx_dec((int64_t)bits)
                                             : (SxDec){bits, 0};
        sx_set_exact(call, row, bytes[row].len == integer_bytes(type) ? value : SX_DEC_OVERFLOW,
                     SX_CAST_FAILED);
    }
    return SX_OK;
}

enum { GUID_BYTES = 16, GUID_CHARACTERS = 38 };

static SxStatus guid_from_bytes(const SxCall *call)
{
    SxText *out = memcpy(SX_RESULT, SX_ARGUMENT(0), sx_rows(call) * sizeof *out);
    SX_EACH_ROW (row)
        if (out[row].len != GUID_BYTES)
            sx_fail(call, row, SX_CAST_FAILED);
    return SX_OK;
}

/* Where each byte's digits stand, after the brace. The first three groups are little-endian. */
static const uint8_t guid_digits[GUID_BYTES] = {6,  4,  2,  0,  11, 9,  16, 14,
                                                19, 21, 24, 26, 28, 30, 32, 34};

/* The byte that two hexadecimal digits make, or more than 255. */
SX_INLINE unsigned hex_pair(const uint8_t *at)
{
    unsigned first = sx_hex_value(at[0]), second = sx_hex_value(at[1]);
    return first << 4 | second | (second & 16) << 4;
}

SX_INLINE void put_hex_pair(uint8_t *to, uint8_t byte)
{
    to[0] = (uint8_t)"0123456789ABCDEF"[byte >> 4];
    to[1] = (uint8_t)"0123456789ABCDEF"[byte & 15];
}

/* A cast needs the braces. Strict reading does not, since files mostly lack them. */
static bool read_guid(uint8_t *to, SxText text, SxReading reading)
{
    if (text.len == GUID_CHARACTERS && text.ptr[0] == '{' && text.ptr[GUID_CHARACTERS - 1] == '}')
        text.ptr++;
    else if (text.len != GUID_CHARACTERS - 2 || reading == SX_AS_CAST)
        return false;
    unsigned pairs = 0;
    for (size_t k = 0; k < GUID_BYTES; k++) {
        unsigned pair = hex_pair(text.ptr + guid_digits[k]);
        to[k] = (uint8_t)pair;
        pairs |= pair;
    }
    return pairs < 256 && text.ptr[8] == '-' && text.ptr[13] == '-' && text.ptr[18] == '-' &&
           text.ptr[23] == '-';
}

static SxStatus guid_from_text(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    uint8_t *to = sx_room(call, sx_rows(call) * GUID_BYTES);
    if (!to)
        return sx_no_room(call);
    SX_EACH_VALUE (row) {
        if (read_guid(to, text[row], (SxReading)call->option))
            out[row] = sx_written(&to, to + GUID_BYTES);
        else
            sx_fail(call, row, SX_CAST_FAILED);
    }
    sx_keep(call, to);
    return SX_OK;
}

static SxStatus text_from_guid(const SxCall *call)
{
    const SxText *guid = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    uint8_t *to = sx_room(call, sx_rows(call) * GUID_CHARACTERS);
    if (!to)
        return sx_no_room(call);
    SX_EACH_VALUE (row) {
        memcpy(to, "{00000000-0000-0000-0000-000000000000}", GUID_CHARACTERS);
        for (size_t k = 0; k < GUID_BYTES; k++)
            put_hex_pair(to + 1 + guid_digits[k], guid[row].ptr[k]);
        out[row] = sx_written(&to, to + GUID_CHARACTERS);
    }
    sx_keep(call, to);
    call->out->ascii = true;
    call->out->reach = GUID_CHARACTERS;
    return sx_fit(call);
}

static SxStatus bytes_from_hex(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    uint8_t *to = sx_exact_room(call, sx_total_length(call, call->argument[0]) / 2);
    if (!to)
        return sx_no_room(call);
    SX_EACH_VALUE (row) {
        size_t len = text[row].len / 2;
        unsigned pairs = 0;
        for (size_t k = 0; k < len; k++) {
            unsigned pair = hex_pair(text[row].ptr + 2 * k);
            to[k] = (uint8_t)pair;
            pairs |= pair;
        }
        out[row] = sx_written(&to, to + len);
        if (pairs > 255 || text[row].len % 2)
            sx_fail(call, row, SX_CAST_FAILED);
    }
    sx_keep(call, to);
    return sx_fit(call);
}

static SxStatus hex_from_bytes(const SxCall *call)
{
    const SxText *bytes = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    uint8_t *to = sx_exact_room(call, 2 * sx_total_length(call, call->argument[0]));
    if (!to)
        return sx_no_room(call);
    SX_EACH_VALUE (row) {
        for (size_t k = 0; k < bytes[row].len; k++)
            put_hex_pair(to + 2 * k, bytes[row].ptr[k]);
        out[row] = sx_written(&to, to + 2 * bytes[row].len);
    }
    sx_keep(call, to);
    call->out->ascii = true;
    return sx_fit(call);
}

/* Between a BLOB of text and its bytes: UTF-16LE for DT_NTEXT, else its code page. */
static SxStatus transcode(const SxCall *call, const SxType *text_type, bool encode)
{
    const SxText *from = SX_ARGUMENT(0);
    const SxCodePage *page = text_type->id == SX_DT_NTEXT ? NULL : &text_type->code_page;
    SxText *out = SX_RESULT;
    SX_EACH_VALUE (row) {
        uint8_t *to = sx_room(call, (encode ? 2 : 3) * from[row].len);
        if (!to)
            return sx_no_room(call);
        uint8_t *end = encode ? sx_encode(to, from[row], page) : sx_decode(to, from[row], page);
        if (!end) {
            sx_fail(call, row, SX_CAST_FAILED);
            continue;
        }
        out[row] = sx_keep_text(call, end);
        if (out[row].len > call->frame->program->value_limit)
            return SX_TOO_LARGE;
    }
    return SX_OK;
}

static SxStatus encode_text(const SxCall *call)
{
    return transcode(call, call->argument_type[0], true);
}

static SxStatus decode_text(const SxCall *call)
{
    call->frame->has_surrogates = true;
    return transcode(call, call->type, false);
}
