#define SX_KERNEL_TABLE sx_block_kernels
#include "vm/interpreter.h"

void sx_check_input(const SxCall *input) { check_input(input); }

/* Fetches one of `parts` equal shares of what is still expected. */
static void fetch_ahead(SxFrame *frame, size_t parts)
{
    for (size_t k = 0; k < frame->expected_count; k++) {
        SxExpected *expected = frame->expected + k;
        size_t share = expected->size / parts;
        uintptr_t at = expected->at, end = expected->at += share;
        expected->size -= share;
        for (; at < end; at += SX_CACHE_LINE)
            SX_PREFETCH(at);
    }
}

SxStatus sx_run_block(SxFrame *frame, const SxResult *result)
{
    const SxCall *call = frame->calls + result->body, *end = frame->calls + result->end;
    while (call < end) {
        fetch_ahead(frame, (size_t)(end - call));
        SxStatus status = call->kernel(call);
        if (status > SX_JUMP)
            return status;
        call = status == SX_JUMP ? call->target : call + 1;
    }
    return SX_OK;
}
