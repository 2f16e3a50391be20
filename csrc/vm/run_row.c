#define SX_ONE_ROW 1
#define SX_KERNEL_TABLE sx_row_kernels
#include "vm/interpreter.h"

SxStatus sx_run_row(SxFrame *frame)
{
    const SxCall *call = frame->calls, *end = call + frame->program->step_count;
    for (size_t k = frame->program->column_count; k--; call++)
        check_input(call);
    while (call < end) {
        SxStatus status = call->kernel(call);
        if (SX_LIKELY(status == SX_OK))
            call++;
        else if (status == SX_JUMP)
            call = call->target;
        else
            return status;
    }
    return SX_OK;
}

SxStatus sx_trace_row(SxFrame *frame, uint8_t *outcome)
{
    const SxCall *call = frame->calls, *end = call + frame->program->step_count;
    while (call < end && frame->fault[0] <= SX_TRUNCATION) {
        frame->fault[0] = SX_NO_FAULT;
        SxStatus status = call->kernel(call);
        if (status > SX_JUMP)
            return status;
        outcome[call - frame->calls] = (uint8_t)(1 + frame->fault[0]);
        call = status == SX_JUMP ? call->target : call + 1;
    }
    return SX_OK;
}
