#define SX_KERNEL_TABLE sx_block_kernels
#include "vm/interpreter.h"

void sx_check_input(const SxCall *input) { check_input(input); }

/* Fetches one of `parts` equal shares of what is still expected. */
static SxStatus run_in_place(const SxCall *call, void *place)
{
    void *own = call->out->own;
    call->out->own = place;
    call->frame->in_output = true;
    SxStatus status = call->kernel(call);
    call->frame->in_output = false;
    call->out->own = own;
    return status;
}

SxStatus sx_run_block(SxFrame *frame, const SxResult *result, void *place)
{
    const SxCall *call = frame->calls + result->body, *end = frame->calls + result->end;
    bool streams = place && call < end && end[-1].out == frame->registers + result->reg &&
                   sx_signatures[frame->program->steps[result->end - 1].kernel].traits & SX_STREAMS;
    while (call < end) {
        SxStatus status =
            streams && call + 1 == end ? run_in_place(call, place) : call->kernel(call);
        if (status > SX_JUMP)
            return status;
        call = status == SX_JUMP ? call->target : call + 1;
    }
    return SX_OK;
}
