# Evaluating columns. The engine owns the buffers of the result, and passes their addresses.

@cython.final
cdef class Column:
    cdef SxColumn c
    cdef readonly list chunks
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
    def of_arrow(Type type not None, list chunks, bint lends):
        cdef Column self = Column()
        cdef size_t k
        self.chunks, self.c.lends = chunks, lends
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


@cython.final
cdef class Sink:
    cdef SxOutput settings
    cdef bint keep_truncated
    cdef object grow, interruption

    def __init__(self, uintptr_t validity, uintptr_t values, size_t width, bint exact_times,
                 bint keep_truncated, grow):
        self.settings.validity, self.settings.values = <uint8_t *>validity, <uint8_t *>values
        self.settings.width, self.settings.exact_times = width, exact_times
        self.settings.grow, self.settings.owner = grow_data, <void *>self
        self.keep_truncated, self.grow = keep_truncated, grow
        if grow is not None:
            memset(self.settings.values, 0, width)  # the first offset


cdef cbool grow_data(SxOutput *output, size_t size, size_t row) noexcept with gil:
    cdef Sink sink = <Sink>output.owner
    try:
        address, output.data_size = sink.grow(size, row)
    except BaseException as error:
        sink.interruption = error
        return False
    output.data = <uint8_t *><uintptr_t>address
    return True


@cython.final
cdef class Task:
    cdef SxTask c
    cdef Program program
    cdef list columns, sinks
    cdef size_t sink_count
    cdef public bint cancelled

    def __init__(self, Program program not None, list columns, list sinks, size_t first,
                 size_t end, size_t block_rows, bint stop_at_failure, clock):
        cdef Column column
        cdef Sink sink
        cdef size_t k
        if len(columns) != len(program.keys) or <size_t>len(sinks) != program.c.result_count:
            raise ValueError("the task does not match its program")
        self.program, self.columns, self.sinks = program, columns, sinks
        self.c.columns = <SxColumn *>allocate(len(columns), sizeof(SxColumn))
        for k, column in enumerate(columns):
            if column.length < end:
                raise ValueError("a column is too short")
            (<SxColumn *>self.c.columns)[k] = column.c
        self.c.sinks = <SxSink *>allocate(len(sinks), sizeof(SxSink))
        self.sink_count = len(sinks)
        for k, sink in enumerate(sinks):
            self.c.sinks[k].output = sink.settings
            self.c.sinks[k].output.first_row = first
            self.c.sinks[k].keep_truncated = sink.keep_truncated
        self.c.program = &program.c
        self.c.row, self.c.end, self.c.block_rows = first, end, block_rows or 1
        self.c.stop_at_failure = stop_at_failure
        self.c.clock.local, self.c.clock.utc = clock

    def __dealloc__(self):
        cdef size_t k
        for k in range(self.sink_count):
            sx_free(self.c.sinks[k].failures)
        sx_free(self.c.sinks)
        sx_free(<void *>self.c.columns)
        sx_task_free(&self.c)

    cdef int check(self, SxStatus status) except -1:
        cdef Sink sink
        if not status:
            return 0
        for sink in self.sinks:
            if sink.interruption is not None:
                raise sink.interruption
        raise_status(status, self.c.row)

    cdef SxSink *sink(self, Py_ssize_t result) except NULL:
        return self.c.sinks + index_below(result, self.sink_count)

    def run(self):
        cdef SxStatus status
        while self.c.row < self.c.end and not self.cancelled:
            with nogil:
                status = sx_task_advance(&self.c)
            self.check(status)
            PyErr_CheckSignals()

    def null_count(self, result):
        return self.sink(result).output.null_count

    def data_used(self, result):
        return self.sink(result).output.data_used

    def failures(self, result):
        cdef SxSink *sink = self.sink(result)
        return PyBytes_FromStringAndSize(<char *>sink.failures, sink.failure_count * sizeof(SxFailure))

    def lender(self, result):
        cdef const SxColumn *lender = self.sink(result).output.lender
        return lender - self.c.columns if lender else None

    def stop_borrowing(self, result):
        self.check(sx_stop_borrowing(&self.sink(result).output, self.c.row))

    def move_data(self, result, uintptr_t joined, size_t base, size_t part, size_t parts):
        cdef SxOutput *output = &self.sink(result).output
        cdef size_t size = output.data_used, first = output.first_row, rows = self.c.end - first
        cdef size_t start = size // parts * part
        cdef size_t stop = size if part + 1 == parts else start + size // parts
        with nogil:
            memcpy(<uint8_t *>joined + base + start, output.data + start, stop - start)
            sx_rebase_offsets(
                output, first + rows * part // parts, first + rows * (part + 1) // parts, base
            )
