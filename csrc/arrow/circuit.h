/* Conditions on NULLs and Booleans alone. They do so little that a block's own upkeep would take
 * most of the time, so they run over longer strips of rows. */
#ifndef SX_CIRCUIT_H
#define SX_CIRCUIT_H

#include "arrow/output.h"

/* Whether the bitmaps of the column hold all that its "input" step reads. */
bool sx_can_run_circuit(const SxCall *input, const SxColumn *column);

/* Computes whole strips of the `rows` from `first` on, which lie in one chunk of each column, and
 * gives how many rows that was. It is none unless they start at a whole byte of every bitmap. */
size_t sx_run_circuit(const SxProgram *program, const SxColumn *columns, const SxCursor *cursors,
                      SxOutput *output, size_t first, size_t rows);

#endif
