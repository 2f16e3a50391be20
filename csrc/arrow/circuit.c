/* Runs a program's circuit straight from Arrow's bitmaps to the result's. */
#include "arrow/circuit.h"

enum { STRIP_BYTES = 1024, STRIP_ROWS = 8 * STRIP_BYTES };
enum { ZEROS = 0, ONES = 1, FIRST_INPUT = 2 };

static void run_gate(uint8_t *SX_RESTRICT to, const uint8_t *tested, const uint8_t *if_set,
                     const uint8_t *if_clear)
{
    for (size_t at = 0; at < STRIP_BYTES; at++)
        to[at] = (uint8_t)((tested[at] & if_set[at]) | (~tested[at] & if_clear[at]));
}

static size_t count_clear(const uint8_t *bits)
{
    size_t count = STRIP_ROWS;
    for (size_t at = 0; at < STRIP_BYTES; at += sizeof(SxMask)) {
        SxMask mask;
        memcpy(&mask, bits + at, sizeof mask);
        count -= sx_count_rows(&mask);
    }
    return count;
}

bool sx_can_run_circuit(const SxCall *input, const SxColumn *column)
{
    SxLayout layout = column->values.layout;
    return column->indexes.layout == SX_LAYOUT_NULL && layout != SX_LAYOUT_NULL &&
           layout != SX_LAYOUT_VALUES &&
           (layout == SX_LAYOUT_BITS || sx_reads_only_nulls(input, column));
}

/* Writes a wire to the strip at `to`, unless its gate did. */
static void give(uint8_t *to, const uint8_t *wire)
{
    if (to != wire)
        memcpy(to, wire, STRIP_BYTES);
}

size_t sx_run_circuit(const SxProgram *program, const SxColumn *columns, const SxCursor *cursors,
                      SxOutput *output, size_t first, size_t rows)
{
    static const uint8_t zeros[STRIP_BYTES];
    const SxCircuit *circuit = &program->circuit;
    uint8_t ones[STRIP_BYTES], room[SX_MOST_GATES][STRIP_BYTES];
    const uint8_t *wires[SX_MOST_WIRES] = {[ZEROS] = zeros, [ONES] = ones};
    size_t first_gate = FIRST_INPUT + 2 * program->column_count;
    if (first % 8 || rows < STRIP_ROWS)
        return 0;
    for (size_t k = 0; k < program->column_count; k++) {
        const struct ArrowArray *chunk = columns[k].chunks[cursors[k].chunk];
        size_t row = (size_t)chunk->offset + first - cursors[k].first;
        bool has_bits = columns[k].values.layout == SX_LAYOUT_BITS;
        if (row % 8)
            return 0;
        wires[FIRST_INPUT + 2 * k] = sx_validity(chunk) ? sx_validity(chunk) + row / 8 : ones;
        wires[FIRST_INPUT + 2 * k + 1] =
            has_bits ? (const uint8_t *)chunk->buffers[1] + row / 8 : ones;
    }
    memset(ones, 0xFF, sizeof ones);
    rows -= rows % STRIP_ROWS;
    for (size_t at = first / 8; at < (first + rows) / 8; at += STRIP_BYTES) {
        for (size_t k = 0; k < circuit->gate_count; k++) {
            SxGate gate = circuit->gates[k];
            uint8_t *to = first_gate + k == circuit->truth ? output->values + at : room[k];
            run_gate(to, wires[gate.tested], wires[gate.if_set], wires[gate.if_clear]);
            wires[first_gate + k] = to;
        }
        give(output->values + at, wires[circuit->truth]);
        /* Where no row can be NULL, the array is made with no validity. */
        if (circuit->validity != ONES) {
            give(output->validity + at, wires[circuit->validity]);
            output->null_count += count_clear(wires[circuit->validity]);
        }
        for (size_t k = FIRST_INPUT; k < first_gate; k++)
            wires[k] += wires[k] == ones ? 0 : STRIP_BYTES;
    }
    return rows;
}
