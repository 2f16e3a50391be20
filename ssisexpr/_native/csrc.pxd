# The parts of csrc/ that the bindings use. The headers give the contracts.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "stdbool.h":
    ctypedef bint cbool "bool"

cdef extern from "base/memory.h" nogil:
    void *sx_calloc(size_t count, size_t size)
    void sx_free(void *memory)

cdef extern from "base/values.h" nogil:
    ctypedef enum SxStatus:
        SX_OK, SX_NO_MEMORY, SX_TOO_LARGE, SX_CORRUPT, SX_OUTPUT_FULL
    enum:
        SX_TRUNCATION, SX_MISFIT, SX_PADDING
        SX_BOOL, SX_I32, SX_I64, SX_DEC, SX_REAL, SX_TIME, SX_ZONED, SX_TEXT, SX_BYTES
        SX_INT, SX_EXACT, SX_TEMPORAL, SX_VIEW
    ctypedef enum SxTypeId:
        SX_DT_UI8, SX_DT_GUID, SX_DT_DBDATE
    ctypedef enum SxReading:
        SX_STRICT
    ctypedef struct SxText:
        const uint8_t *ptr
        size_t len
    ctypedef struct SxDec:
        uint64_t low
        int64_t high
    ctypedef union SxValue:
        uint8_t truth
        int32_t i32
        int64_t i64
        double real
        SxDec pair
        SxText text
    ctypedef struct SxCodePage:
        const uint16_t *bytes_of_unit
        const uint16_t *unit_of_bytes
        const uint16_t *best_fit
        cbool has_latin_letters
    ctypedef struct SxType:
        SxTypeId id
        unsigned kind
        int scale
        size_t length
        int64_t least, most
        SxDec wide_least, wide_most
        SxCodePage code_page
    ctypedef struct SxLocale:
        SxText date_pattern, time_pattern, am, pm, decimal, group, currency
    cbool sx_is_time_of_day(const SxType *type)

cdef extern from "base/arena.h" nogil:
    ctypedef struct SxArena:
        size_t limit
        SxStatus failure
    uint8_t *sx_reserve(SxArena *arena, size_t size)
    SxText sx_commit_text(SxArena *arena, uint8_t *end)
    void sx_arena_reset(SxArena *arena, size_t keep)

cdef extern from "base/encodings.h" nogil:
    cbool sx_is_ascii(SxText text)
    cbool sx_end_at_zero(SxText *text, const SxType *type)
    uint8_t *sx_from_code_points(uint8_t *to, const void *codes, size_t count, size_t width)
    uint8_t *sx_to_utf8(uint8_t *to, SxText text)

cdef extern from "base/number_text.h" nogil:
    enum:
        SX_NUMBER_ROOM
    const SxLocale sx_plain_numbers
    ctypedef struct SxShortNumber:
        int64_t digits
        size_t places
        cbool read
    SxShortNumber sx_read_short_number(SxText text, uint8_t point)
    SxDec sx_dec(int64_t value)
    int sx_read_exact(SxText, const SxLocale *, SxReading, const SxType *, SxDec *result)
    uint8_t *sx_put_dec(uint8_t *to, SxDec value, int scale, cbool as_numeric, SxText point)

cdef extern from "base/calendar.h" nogil:
    const int64_t SX_SECOND, SX_MINUTE, SX_DAY, SX_END_OF_TIME
    enum:
        SX_MOST_OFFSET_MINUTES
    ctypedef struct SxDate:
        uint32_t year, month, day
    SxDate sx_date_of(uint32_t days)
    uint32_t sx_days_of(SxDate date)
    uint32_t sx_day_number(int64_t ticks)
    int64_t sx_time_of_day(int64_t ticks)

cdef extern from "vm/intake.h" nogil:
    cbool sx_intake_exact(SxDec number, int scale, const SxType *type, SxValue *value)
    cbool sx_intake_real(double number, cbool single, const SxType *type, SxValue *value)

cdef extern from "vm/program.h" nogil:
    enum:
        SX_CHEAP, SX_SLOW, SX_MAY_FAIL, SX_SPARSE, SX_VARIADIC
        SX_MOST_ARGUMENTS, SX_MOST_BLOCK_ROWS, SX_NOWHERE
    ctypedef struct SxSignature:
        const char *operation
        unsigned result, traits
        unsigned argument[3]
    ctypedef struct SxName:
        const char *name
        unsigned kind
    const SxSignature sx_signatures[]
    const SxName sx_type_names[]
    const char *const sx_fault_names[]
    ctypedef struct SxStep:
        int32_t kernel, out, type, argument_count, option, target, guard
        int32_t argument[15]
        int32_t argument_type[2]
    ctypedef struct SxConstant:
        int32_t reg, type
        cbool null
        SxValue value
    ctypedef struct SxResult:
        int32_t reg, type, first, body, end
    enum: SX_NEEDS_NULLS, SX_MOST_CIRCUIT_BITS, SX_MOST_GATES
    ctypedef struct SxGate:
        uint8_t tested, if_set, if_clear
    ctypedef struct SxCircuit:
        cbool exists
        uint8_t validity, truth
        size_t gate_count
        SxGate *gates
    ctypedef struct SxProgram:
        SxStep *steps
        SxType *types
        SxConstant *constants
        SxResult *results
        uint8_t *needs
        size_t step_count, constant_count, result_count, column_count, register_count, branch_depth
        cbool has_surrogates
        size_t value_limit, row_limit
        SxLocale locale
        SxCircuit circuit

cdef extern from "vm/frame.h" nogil:
    ctypedef struct SxRegister:
        SxValue one
        cbool has_null, ascii
    ctypedef struct SxCall:
        SxRegister *out
        const SxType *type
    ctypedef struct SxClock:
        int64_t local, utc
    ctypedef struct SxFrame:
        SxCall *calls
        SxRegister *registers
        uint8_t *fault
        uint32_t *fault_step
        SxClock clock
        SxArena arena
    SxFrame *sx_row_frame(const SxProgram *program)
    void sx_frame_free(SxFrame *frame)
    void sx_end_row(SxFrame *frame)
    SxStatus sx_run_row(SxFrame *frame)
    SxStatus sx_trace_row(SxFrame *frame, uint8_t *outcome)
    void sx_set_value(SxRegister *reg, unsigned kind, SxValue value, cbool ascii)
    void sx_set_null(SxRegister *reg, unsigned kind)
    SxValue sx_get_value(const SxRegister *reg, unsigned kind)

cdef extern from "arrow/task.h" nogil:
    struct ArrowSchema:
        pass
    struct ArrowArray:
        int64_t length
        const void **buffers
    ctypedef enum SxLayout:
        SX_LAYOUT_VALUES
    ctypedef enum SxSlot:
        SX_SLOT_VALUE, SX_SLOT_CUT, SX_SLOT_NULL, SX_SLOT_MISFIT
    ctypedef struct SxFormat:
        SxLayout layout
    ctypedef struct SxColumn:
        SxFormat values
        const ArrowArray **chunks
        cbool lends
    ctypedef struct SxOutput:
        cbool exact_times
        uint8_t *validity
        uint8_t *values
        uint8_t *data
        const SxColumn *lender
        size_t width, first_row, null_count, data_used, data_size
        cbool (*grow)(SxOutput *output, size_t size, size_t row) noexcept nogil
        void *owner
    ctypedef struct SxFailure:
        pass
    ctypedef struct SxSink:
        SxOutput output
        cbool keep_truncated
        SxFailure *failures
        size_t failure_count
    ctypedef struct SxTask:
        const SxProgram *program
        const SxColumn *columns
        SxSink *sinks
        size_t row, end, block_rows
        cbool stop_at_failure
        SxClock clock
    SxStatus sx_stop_borrowing(SxOutput *output, size_t end)
    cbool sx_describe_column(SxColumn *column, const ArrowSchema *schema, const SxType *type)
    void sx_rebase_offsets(const SxOutput *output, size_t first, size_t end, size_t base)
    SxStatus sx_task_advance(SxTask *task)
    void sx_task_free(SxTask *task)
