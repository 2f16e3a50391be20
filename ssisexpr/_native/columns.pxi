# Evaluating columns. The engine owns the buffers of the result, and passes their addresses.

@cython.final
cdef class Column:
    cdef SxColumn c
    cdef list capsules  # they keep the chunks alive
    cdef size_t length
    # A list's values, as the one chunk of SX_LAYOUT_VALUES.
    cdef ArrowArray array
    cdef const void *buffers[3]
    cdef SxArena text

    def __dealloc__(self):
        sx_free(self.c.chunks)
        sx_free(<void *>self.buffers[1])
        sx_free(<void *>self.buffers[2])
        sx_arena_reset(&self.text, 0)

    @staticmethod
    def of_arrow(Type type not None, list chunks):
        cdef Column self = Column()
        cdef size_t k
        self.capsules = [chunk.__arrow_c_array__() for chunk in chunks]
        self.c.chunks = <const ArrowArray **>allocate(len(chunks), sizeof(void *))
        for k, (schema, array) in enumerate(self.capsules):
            if not sx_describe_column(
                &self.c, <ArrowSchema *>PyCapsule_GetPointer(schema, "arrow_schema"), &type.c
            ):
                raise Misfit
            self.c.chunks[k] = <ArrowArray *>PyCapsule_GetPointer(array, "arrow_array")
            self.length += self.c.chunks[k].length
        return self

    @staticmethod
    def of_objects(Type type not None, tuple items):
        cdef Column self = Column()
        cdef size_t row
        self.length = self.array.length = len(items)
        self.array.buffers = self.buffers
        self.text.limit = SIZE_MAX // 2
        self.c.values.layout = SX_LAYOUT_VALUES
        self.c.chunks = <const ArrowArray **>allocate(1, sizeof(void *))
        self.c.chunks[0] = &self.array
        cdef SxValue *values = <SxValue *>allocate(self.length, sizeof(SxValue))
        self.buffers[1] = values
        cdef uint8_t *slots = <uint8_t *>allocate(self.length, 1)
        self.buffers[2] = slots
        for row in range(self.length):
            slots[row] = read_cell(items[row], &type.c, &self.text, values + row)
            if row % 0x10000 == 0:
                PyErr_CheckSignals()
        return self


cdef cbool grow_data(SxOutput *output, size_t size, size_t row) noexcept with gil:
    cdef Task task = <Task>output.owner
    try:
        address, output.data_size = task.grow(size, row)
    except BaseException as error:
        task.interruption = error
        return False
    output.data = <uint8_t *><uintptr_t>address
    return True


@cython.final
cdef class Task:
    cdef SxTask c
    cdef Program program
    cdef list columns
    cdef object grow, interruption
    cdef public bint cancelled

    def __init__(self, Program program not None, list columns, *, size_t first, size_t end,
                 size_t block_rows, bint stop_at_failure, bint keep_truncated, clock,
                 uintptr_t validity, uintptr_t values, size_t width, bint exact_times, grow):
        cdef Column column
        cdef size_t k
        if len(columns) != len(program.keys) or not block_rows:
            raise ValueError("the task does not match its program")
        self.program, self.columns, self.grow = program, columns, grow
        self.c.columns = <SxColumn *>allocate(len(columns), sizeof(SxColumn))
        for k, column in enumerate(columns):
            if column.length < end:
                raise ValueError("a column is too short")
            (<SxColumn *>self.c.columns)[k] = column.c
        self.c.program = &program.c
        self.c.row, self.c.end, self.c.block_rows = first, end, block_rows
        self.c.stop_at_failure, self.c.keep_truncated = stop_at_failure, keep_truncated
        self.c.clock.local, self.c.clock.utc = clock
        self.c.output.validity, self.c.output.values = <uint8_t *>validity, <uint8_t *>values
        self.c.output.width, self.c.output.exact_times = width, exact_times
        self.c.output.grow, self.c.output.owner = grow_data, <void *>self

    def __dealloc__(self):
        sx_free(<void *>self.c.columns)
        sx_task_free(&self.c)

    def run(self):
        cdef SxStatus status
        while self.c.row < self.c.end and not self.cancelled:
            with nogil:
                status = sx_task_advance(&self.c)
            if self.interruption is not None:
                raise self.interruption
            if status:
                raise_status(status, self.c.row)
            PyErr_CheckSignals()

    def move_data(self, uintptr_t joined, size_t base, size_t first, size_t part, size_t parts):
        cdef size_t size = self.c.output.data_used, rows = self.c.end - first
        cdef size_t start = size // parts * part
        cdef size_t stop = size if part + 1 == parts else start + size // parts
        with nogil:
            memcpy(<uint8_t *>joined + base + start, self.c.output.data + start, stop - start)
            sx_rebase_offsets(
                &self.c.output, first + rows * part // parts, first + rows * (part + 1) // parts, base
            )

    @property
    def null_count(self):
        return self.c.output.null_count

    @property
    def data_used(self):
        return self.c.output.data_used

    @property
    def failures(self):
        return PyBytes_FromStringAndSize(
            <char *>self.c.failures, self.c.failure_count * sizeof(SxFailure)
        )
