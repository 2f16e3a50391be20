/* Compiled expressions. A program never changes, so threads may share it; its builder owns its
 * arrays. */
#ifndef SX_PROGRAM_H
#define SX_PROGRAM_H

#include "base/values.h"

/* A kernel's traits. Unless it is SEES_NULL or CONTROL, a row with a NULL argument is NULL, and
 * the interpreter marks it so before the kernel runs. */
enum {
    SX_PLAIN = 0,
    SX_CHEAP = 1,       /* allocates nothing; worth running on rows that may not need it */
    SX_MAY_FAIL = 2,    /* can fail or truncate a row */
    SX_SPARSE = 4,      /* spends little on rows that are NULL or that its guard keeps out */
    SX_SEES_NULL = 8,   /* sets its own NULLs */
    SX_VARIADIC = 16,   /* takes up to SX_MOST_ARGUMENTS, of its last argument's kind */
    SX_CONTROL = 32,    /* runs with no preparation, and may jump */
    SX_SEES_FORMS = 64, /* takes its arguments in their compact forms, or expands them itself */
    SX_STREAMS = 128,   /* writes each result once and in order, so may write the output array */
    SX_SLOW = 256,      /* CHEAP, but takes a nanosecond or more a row, as any other kernel does */
};

enum { SX_MOST_ARGUMENTS = 15, SX_MOST_BLOCK_ROWS = 1024, SX_NOWHERE = -1 };

typedef struct {
    const char *operation;
    unsigned result, argument[3], traits;
} SxSignature;

typedef struct {
    const char *name;
    unsigned kind;
} SxName;

/* The three .def lists, in their order. Each ends with a NULL name. */
extern const SxSignature sx_signatures[];
extern const SxName sx_type_names[];
extern const char *const sx_fault_names[];

typedef struct {
    int32_t kernel;
    int32_t out, type; /* a register, and an index into the types */
    int32_t argument_count, argument[SX_MOST_ARGUMENTS];
    int32_t argument_type[2];
    int32_t option;
    int32_t target; /* the step to jump to */
    int32_t guard;  /* the skip_unless step that this one stands under */
} SxStep;

typedef struct {
    int32_t reg, type;
    bool null;
    SxValue value;
} SxConstant;

/* The steps from `first` up to `end` compute one expression. Those before `body` are "input" steps,
 * one for each column that it reads. The caller fills their `out`, and their option numbers the
 * column. */
typedef struct {
    int32_t reg, type;
    int32_t first, body, end;
} SxResult;

/* How much of a column its expression uses. The loader need not read or check any more. */
typedef enum {
    SX_NEEDS_NULLS,
    SX_NEEDS_COMPARISON, /* the bytes of text that is tested for equality, or the order of dates */
    SX_NEEDS_VALUES,
} SxNeed;

enum {
    SX_MOST_CIRCUIT_BITS = 10, /* of input, for each row */
    SX_MOST_GATES = 24,
    SX_MOST_WIRES = 2 + 2 * SX_MOST_CIRCUIT_BITS + SX_MOST_GATES,
};

typedef struct {
    uint8_t tested, if_set, if_clear;
} SxGate;

/* A quicker way to the one result of a program. ssisexpr/engine/circuit.py numbers the wires. */
typedef struct {
    bool exists;
    uint8_t validity, truth;
    size_t gate_count;
    SxGate gates[SX_MOST_GATES];
} SxCircuit;

/* A later result may use what an earlier one computed. A row frame takes a program of one. */
typedef struct {
    SxStep *steps;
    SxType *types;
    SxConstant *constants;
    SxResult *results;
    uint8_t *needs; /* an SxNeed for each column */
    size_t step_count, constant_count, result_count, column_count, register_count, branch_depth;
    bool has_surrogates; /* in a constant */
    size_t value_limit, row_limit;
    SxLocale locale;
    SxCircuit circuit;
} SxProgram;

#endif
