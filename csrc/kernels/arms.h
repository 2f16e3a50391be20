/* The arms of a select, each with the rows that chose it. */
#ifndef SX_ARMS_H
#define SX_ARMS_H

#include "vm/kernel.h"

enum { MOST_ARMS = SX_MOST_ARGUMENTS / 2 + 1 };

/* An arm with fewer rows than one in this many is written row by row, and any other by masks. */
enum { RARE = 12 };

/* An arm that gives some row a value. */
typedef struct {
    SxRegister *reg;
    size_t count;
    SxMask rows;
} Arm;

typedef struct {
    size_t count, others; /* of arms, and of the rows that chose any but the base */
    const Arm *base;
    Arm arm[MOST_ARMS];
} Arms;

#define EACH_OTHER_ARM(other, arms)                                                                \
    for (const Arm *other = (arms)->arm; other < (arms)->arm + (arms)->count; other++)             \
        if (other != (arms)->base)

#endif
