#include "arrow/task.h"

#include "arrow/circuit.h"
#include "base/memory.h"
#include "vm/kernel.h"

enum { WORK_BETWEEN_INTERRUPTS = 8 << 20 }; /* in rows times steps, plus bytes of text */

/* Chooses how the task goes through memory, and gives the rows of a block. */
static size_t choose_pace(SxTask *task)
{
    const SxProgram *program = task->program;
    size_t columns = 0, steps = program->step_count - program->column_count;
    size_t row_bytes = 0, rows = sx_min(task->block_rows, task->end - task->row);
    bool has_views = false, is_slow = false;
    for (size_t k = 0; k < program->step_count; k++)
        is_slow |= (sx_signatures[program->steps[k].kernel].traits & SX_SLOW) != 0;
    for (size_t k = 0; k < program->column_count; k++) {
        SxFormat format = task->columns[k].values;
        if (program->needs[k] == SX_NEEDS_NULLS || !format.width)
            continue;
        columns++;
        row_bytes += format.width;
        has_views |= format.layout == SX_LAYOUT_OFFSETS || format.layout == SX_LAYOUT_VIEWS;
    }
    /* The processor keeps up with a few short loops by itself. */
    task->fetches_ahead = has_views || is_slow || (columns && steps > (columns == 1 ? 4u : 2u));
    /* Wide rows with little to do wait for the first cache, which smaller blocks overflow less. */
    bool is_wide_and_short = has_views ? steps == 1 : row_bytes >= 16 && steps <= 2;
    return is_wide_and_short ? sx_min(rows, SX_MOST_BLOCK_ROWS / 2) : rows;
}

static SxStatus start(SxTask *task)
{
    const SxProgram *program = task->program;
    task->cursors = sx_calloc(program->column_count + 1, sizeof *task->cursors);
    if (task->cursors)
        task->frame = sx_block_frame(program, choose_pace(task));
    if (!task->frame)
        return SX_NO_MEMORY;
    task->runs_circuit = program->circuit.exists;
    for (size_t k = 0; task->runs_circuit && k < program->column_count; k++)
        task->runs_circuit = sx_can_run_circuit(task->frame->calls + k, task->columns + k);
    task->frame->clock = task->clock;
    task->next_block_rows = task->frame->capacity;
    return SX_OK;
}

/* Moves each cursor to the chunk that holds the next row. A block never spans two chunks. */
static size_t rows_in_reach(SxTask *task, size_t most)
{
    size_t rows = sx_min(most, task->end - task->row);
    for (size_t k = 0; k < task->program->column_count; k++) {
        SxCursor *cursor = task->cursors + k;
        size_t end;
        while ((end = cursor->first + (size_t)task->columns[k].chunks[cursor->chunk]->length) <=
               task->row)
            *cursor = (SxCursor){cursor->chunk + 1, end, false};
        cursor->loaded = false;
        rows = sx_min(rows, end - task->row);
    }
    return rows;
}

/* Loads and checks the columns that a result reads. One that met a fault for an earlier result is
 * loaded again, so that this result has the fault too. */
static SxStatus load_inputs(SxTask *task, const SxResult *result, size_t *cost_of_step)
{
    SxFrame *frame = task->frame;
    const SxCall *first = frame->calls + result->first, *end = frame->calls + result->body;
    for (const SxCall *input = first; input < end; input++) {
        const SxColumn *column = task->columns + input->option;
        SxCursor cursor = task->cursors[input->option];
        SxStatus status = SX_OK;
        if (!cursor.loaded)
            status = sx_load_column(input, column, column->chunks[cursor.chunk],
                                    task->row - cursor.first);
        if (status)
            return status;
        if (input->type->kind & SX_VIEW)
            *cost_of_step +=
                frame->rows.count *
                (size_t)(input->out->reach < 1 << 20 ? input->out->reach / 16 : 1 << 10);
    }
    for (const SxCall *input = first; input < end; input++)
        if (!task->cursors[input->option].loaded)
            sx_check_input(input);
    for (const SxCall *input = first; input < end && !frame->fault_count; input++)
        task->cursors[input->option].loaded = true;
    return SX_OK;
}

static SxStatus compute(SxTask *task, const SxResult *result, const SxOutput *output, size_t *work)
{
    SxFrame *frame = task->frame;
    size_t rows = frame->rows.count, cost_of_step = rows;
    SxStatus status = load_inputs(task, result, &cost_of_step);
    if (status)
        return status;
    const SxType *type = task->program->types + result->type;
    if (task->program->result_count == 1 && type->kind == SX_DEC && output->width == 16)
        frame->wide_place = output->values + 16 * task->row;
    status = sx_run_block(frame, result, sx_place_in_output(output, type, task->row));
    *work += sx_min(cost_of_step, WORK_BETWEEN_INTERRUPTS) *
             sx_min((size_t)(result->end - result->first) + 1, 256);
    /* What a row does after its error has no bearing on its result. */
    if (status == SX_TOO_LARGE && rows == 1 && frame->fault[0] > SX_TRUNCATION &&
        task->program->result_count == 1) {
        SxRegister *reg = frame->registers + result->reg;
        sx_enter_rows(frame, (SxSelection){1, frame->identity, frame->identity});
        sx_reset(reg, type->kind, false);
        sx_blank(reg, type->kind, 0);
        return SX_OK;
    }
    return status;
}

/* Lists the block's failed rows, and takes those that lose their value out of `valid`. */
static SxStatus collect_failures(const SxTask *task, SxSink *sink, SxMask *valid)
{
    const SxFrame *frame = task->frame;
    if (sink->failure_count + frame->fault_count > sink->failure_room) {
        size_t room = 2 * (sink->failure_count + frame->fault_count);
        SxFailure *failures = sx_realloc(sink->failures, room * sizeof *failures);
        if (!failures)
            return SX_NO_MEMORY;
        sink->failures = failures;
        sink->failure_room = room;
    }
    SxRowList faulted;
    SxMask lost;
    sx_list_rows(&faulted, &frame->faulted);
    sx_no_rows(&lost);
    SX_EACH_LISTED (row, faulted) {
        uint8_t fault = frame->fault[row];
        sink->failures[sink->failure_count++] =
            (SxFailure){task->row + row, frame->fault_step[row], fault};
        sx_add_row(&lost, row, fault != SX_TRUNCATION || !sink->keep_truncated);
    }
    sx_drop_rows(valid, &lost);
    return SX_OK;
}

/* While one result is computed, the columns of the next are fetched. Each will be read from where
 * it was last, or in a program of one result from a block further on. */
static void plan_fetches(const SxTask *task, size_t number)
{
    SxExtent extents[SX_MOST_EXTENTS];
    size_t count = 0, results = task->program->result_count, blocks = results == 1 ? 2 : 1;
    const SxResult *next = task->program->results + (number + 1) % results;
    for (int32_t step = next->first; step < next->body && count + 3 <= SX_MOST_EXTENTS; step++) {
        const SxCall *input = task->frame->calls + step;
        bool is_loaded = number + 1 < results && task->cursors[input->option].loaded;
        for (size_t k = 0; k < 3 && !is_loaded; k++) {
            SxExtent read = input->out->read[k];
            extents[count] = (SxExtent){read.start + blocks * read.size, read.size};
            count += read.size != 0;
        }
    }
    sx_plan_fetches(&task->frame->ahead, extents, count);
}

/* Computes and stores one result for the block. */
static SxStatus give_result(SxTask *task, size_t number, size_t *work)
{
    SxFrame *frame = task->frame;
    const SxResult *result = task->program->results + number;
    SxSink *sink = task->sinks + number;
    SxRegister *reg = frame->registers + result->reg;
    sx_clear_faults(frame);
    if (task->fetches_ahead)
        plan_fetches(task, number);
    SxStatus status = compute(task, result, &sink->output, work);
    frame->clean[number] = !frame->fault_count;
    SxMask valid = frame->present;
    sx_drop_rows(&valid, &reg->null);
    if (!status && frame->fault_count)
        status = collect_failures(task, sink, &valid);
    return status ? status
                  : sx_store(&sink->output, frame, result, &valid, task->columns, task->row);
}

/* Gives false if the next rows must run as a block. */
static bool run_circuit(SxTask *task, size_t *work)
{
    size_t rows = rows_in_reach(task, WORK_BETWEEN_INTERRUPTS);
    rows = sx_run_circuit(task->program, task->columns, task->cursors, &task->sinks->output,
                          task->row, rows);
    task->row += rows;
    *work += rows;
    return rows;
}

SxStatus sx_task_advance(SxTask *task)
{
    SxStatus status = task->frame ? SX_OK : start(task);
    size_t results = task->program->result_count;
    for (size_t work = 0; !status && task->row < task->end && work < WORK_BETWEEN_INTERRUPTS;) {
        SxFrame *frame = task->frame;
        if (task->runs_circuit && run_circuit(task, &work))
            continue;
        size_t rows = rows_in_reach(task, task->next_block_rows);
        sx_begin_block(frame, rows);
        for (size_t number = 0; !status && number < results; number++)
            status = give_result(task, number, &work);
        size_t text_bytes = sx_arena_used(&frame->arena);
        work += text_bytes;
        if (status == SX_TOO_LARGE && rows > 1 && results == 1) {
            task->next_block_rows = rows / 2;
            status = SX_OK;
        } else if (!status) {
            task->row += rows;
            if (task->stop_at_failure && task->sinks->failure_count)
                task->end = task->row;
            if (text_bytes < SX_BLOCK_TEXT_BYTES / 4)
                task->next_block_rows = sx_min(2 * task->next_block_rows, frame->capacity);
        }
    }
    return status;
}

void sx_task_free(SxTask *task)
{
    sx_frame_free(task->frame);
    sx_free(task->cursors);
}
