#include "base/arena.h"

#include "base/memory.h"

enum { FIRST_CHUNK = 1 << 10, LARGEST_SPARE = 4 << 20 };

struct SxChunk {
    SxChunk *older;
    size_t size;
    uint8_t bytes[];
};

size_t sx_arena_used(const SxArena *arena)
{
    return arena->newest ? arena->spent + arena->newest->size - arena->room : 0;
}

uint8_t *sx_arena_grow(SxArena *arena, size_t size)
{
    size_t used = sx_arena_used(arena);
    if (size > arena->limit || used > arena->limit - size) {
        arena->failure = SX_TOO_LARGE;
        return NULL;
    }
    size_t chunk_size = size + (used < LARGEST_SPARE ? used : LARGEST_SPARE) + FIRST_CHUNK;
    SxChunk *chunk = sx_malloc(sizeof *chunk + chunk_size + SX_PADDING);
    if (!chunk) {
        arena->failure = SX_NO_MEMORY;
        return NULL;
    }
    chunk->older = arena->newest;
    chunk->size = arena->room = chunk_size;
    arena->newest = chunk;
    arena->kept = NULL;
    arena->spent = used;
    return arena->next = chunk->bytes;
}

void sx_arena_reset(SxArena *arena, size_t keep)
{
    SxChunk *kept = arena->newest && arena->newest->size <= keep ? arena->newest : NULL;
    for (SxChunk *chunk = kept ? kept->older : arena->newest, *older; chunk; chunk = older) {
        older = chunk->older;
        sx_free(chunk);
    }
    if (kept)
        kept->older = NULL;
    arena->newest = kept;
    arena->next = arena->kept = kept ? kept->bytes : NULL;
    arena->room = kept ? kept->size : 0;
    arena->spent = 0;
}
