/* Room for new text, all given back at once. A zeroed arena with a limit is ready to use. */
#ifndef SX_ARENA_H
#define SX_ARENA_H

#include "base/values.h"

typedef struct SxChunk SxChunk;

typedef struct {
    uint8_t *next;
    size_t room; /* bytes from `next` on, with SX_PADDING more after them */
    SxChunk *newest;
    uint8_t *kept; /* the start of the one chunk, if there is no other and the last reset kept it */
    size_t spent;  /* bytes used in the older chunks */
    size_t limit;
    SxStatus failure; /* why the last reservation gave NULL */
} SxArena;

uint8_t *sx_arena_grow(SxArena *arena, size_t size);
size_t sx_arena_used(const SxArena *arena);

/* Forgets every value. Keeps the newest chunk if it is at most `keep` bytes; 0 frees all. */
void sx_arena_reset(SxArena *arena, size_t keep);

/* As sx_arena_reset with the `keep` of the last reset, and quick where no chunk was added since. */
SX_INLINE void sx_arena_reset_again(SxArena *arena, size_t keep)
{
    if (SX_UNLIKELY(!arena->kept)) {
        if (arena->newest)
            sx_arena_reset(arena, keep);
        return;
    }
    arena->room += (size_t)(arena->next - arena->kept);
    arena->next = arena->kept;
}

/* Room for `size` bytes, and SX_PADDING more that may be written, or NULL. The next reservation
 * gives the same room until sx_commit says how much of it to keep. */
SX_INLINE uint8_t *sx_reserve(SxArena *arena, size_t size)
{
    return SX_LIKELY(size < arena->room) ? arena->next : sx_arena_grow(arena, size);
}

SX_INLINE void sx_commit(SxArena *arena, uint8_t *end)
{
    arena->room -= (size_t)(end - arena->next);
    arena->next = end;
}

/* Keeps what was written at the start of the last reservation, up to `end`. */
SX_INLINE SxText sx_commit_text(SxArena *arena, uint8_t *end)
{
    SxText text = {arena->next, (size_t)(end - arena->next)};
    sx_commit(arena, end);
    return text;
}

#endif
