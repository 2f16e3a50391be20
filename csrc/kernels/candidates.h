/* Which rows may hold a needle, so that a search reads only those. */
#ifndef SX_CANDIDATES_H
#define SX_CANDIDATES_H

#include "base/search.h"
#include "kernels/marks.h"

/* Whether the second argument is a needle that a probe can look for. */
SX_INLINE bool sx_has_short_needle(const SxCall *call)
{
    return call->argument[1]->constant && call->argument[1]->one.text.len - 1 < SX_SHORT_NEEDLE;
}

SX_INLINE void sx_mark_needle(const SxCall *call, SxMarks *marks, bool any_case)
{
    SxProbe probe = sx_probe(call->argument[1]->one.text, any_case);
    if (probe.len == 1)
        SX_MARK(marks, call->argument[0],
                sx_vec_equal(sx_probed_bytes(&probe, sx_vec_load(at)), probe.first));
    else
        SX_MARK(marks, call->argument[0], sx_probe_at(&probe, at));
}

/* `places` has a bit for each of the first `known` bytes where the needle may start. */
SX_INLINE bool sx_may_hold(SxText text, uint64_t places, size_t known, size_t needle_len)
{
    return (text.len > known) | ((places & sx_low_bits(text.len % 64) >> (needle_len - 1)) != 0);
}

/* Lists the rows of the first argument that may hold the second. No branch depends on the data, so
 * the rows without it cost no mispredictions. */
SX_INLINE void sx_list_candidates(const SxCall *call, bool any_case, SxRowList *rows)
{
    SxRegister *reg = call->argument[0];
    SxMask found;
    if (!sx_has_short_needle(call)) {
        const SxText *needle = sx_expanded(call->argument[1]);
        SX_FIND_ROWS(&found, row, needle[row].len != 0);
    } else if (!sx_can_mark(reg)) {
        const SxText *text = sx_expanded(reg);
        SxProbe probe = sx_probe(call->argument[1]->one.text, any_case);
        SX_FIND_ROWS(&found, row,
                     sx_may_hold(text[row], sx_probe_32(&probe, text[row].ptr), 32, probe.len));
    } else {
        SxMarks marks;
        sx_mark_needle(call, &marks, any_case);
        if (sx_has_offsets(reg) && sx_marked_rows(call, &marks, reg->compact.values, rows))
            return;
        const SxText *text = sx_expanded(reg);
        size_t len = call->argument[1]->one.text.len;
        SX_FIND_ROWS(&found, row,
                     sx_may_hold(text[row], sx_marks_of(&marks, text[row]), SX_MARKS_READ, len));
    }
    sx_list_suspects(call, rows, &found);
}

#endif
