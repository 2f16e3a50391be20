# Evaluating one row.

cdef extern from *:
    """
    /* Python 3.11 does not pass vectorcall on to a class written in Python. */
    static void use_vectorcall(PyObject *cls, Py_ssize_t offset)
    {
        ((PyTypeObject *)cls)->tp_vectorcall_offset = offset;
        ((PyTypeObject *)cls)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
    """
    void use_vectorcall(object cls, Py_ssize_t offset)
    Py_ssize_t PyVectorcall_NARGS(size_t flags)


cdef struct LastText:
    # The last text that came in, which can go out again if the result is the same.
    PyObject *item
    SxText text


cdef inline int load_row(Program program, SxFrame *frame, object row, LastText *last) except -1:
    cdef size_t k
    cdef const SxCall *call
    cdef SxValue value
    cdef PyObject *found
    cdef int slot
    cdef bint ascii
    if program.clock is not None:
        program.read_clock(&frame.clock)
    for k in range(program.c.column_count):
        key = program.keys[k]
        found = PyDict_GetItemWithError(row, key) if type(row) is dict else NULL
        item = <object>found if found else row[key]
        call = frame.calls + k
        slot = read_cell(item, call.type, &frame.arena, &value)
        last.item = NULL
        if slot != SX_SLOT_VALUE:
            if slot == SX_SLOT_MISFIT and frame.fault[0] <= SX_TRUNCATION:
                frame.fault[0], frame.fault_step[0] = SX_MISFIT, k
            if slot != SX_SLOT_CUT:
                sx_set_null(call.out, call.type.kind)
                continue
            if not frame.fault[0] and program.c.needs[k] != SX_NEEDS_NULLS:
                frame.fault[0], frame.fault_step[0] = SX_TRUNCATION, k
        ascii = type(item) is str and PyUnicode_IS_ASCII(item)
        sx_set_value(call.out, call.type.kind, value, ascii)
        if found and ascii and value.text.len == <size_t>PyUnicode_GET_LENGTH(item):
            last.item, last.text = found, value.text
    return 0


cdef object call_quickly(RowCall self, PyObject **args, size_t flags, PyObject *names):
    cdef Py_ssize_t count = PyVectorcall_NARGS(flags), k
    if count == 1 and not names:
        return self.run(<object>args[0], False)
    keywords = {name: <object>args[count + k] for k, name in enumerate(<tuple>names if names else ())}
    return self.__call__(*[<object>args[k] for k in range(count)], **keywords)


cdef class RowCall:
    cdef void *vectorcall
    cdef Program program
    cdef tuple refused  # keys that no row may have
    cdef object with_digit  # None, or takes a time and its seventh digit
    cdef SxFrame *spare  # NULL while a call has it, which may itself call again

    def __cinit__(self, *args, **options):
        self.vectorcall = <void *>call_quickly
        use_vectorcall(type(self), <char *>&self.vectorcall - <char *><PyObject *>self)

    def __init__(self, Program program not None, tuple refused=(), with_digit=None):
        if self.program is not None:
            raise TypeError("a compiled expression cannot be changed")
        self.program, self.refused, self.with_digit = program, refused or None, with_digit

    def __dealloc__(self):
        sx_frame_free(self.spare)

    def __call__(self, row=None):
        return self.run(row, False)

    def _exact_value(self):
        return self.run(None, True)

    cdef SxFrame *new_frame(self) except NULL:
        if self.program is None:
            raise TypeError("there is no program to run")
        cdef SxFrame *frame = sx_row_frame(&self.program.c)
        if not frame:
            raise MemoryError
        return frame

    @cython.final
    cdef int check_keys(self, object row) except -1:
        if type(row) is not dict:
            row = row.keys() if hasattr(row, "keys") else ()
        elif <size_t>len(<dict>row) == self.program.c.column_count:
            return 0
        for key in self.refused:
            if key in row:
                raise KeyError(key)
        return 0

    @cython.final
    cdef inline object value_of(self, const SxRegister *reg, const SxType *type, bint exact):
        value = value_object(reg, type, exact)
        if self.with_digit is None or not type.kind & SX_TEMPORAL or reg.has_null:
            return value
        return self.with_digit(value, reg.one.i64 % 10)

    @cython.final
    cdef object run(self, object row, bint exact):
        cdef SxFrame *frame = self.spare if self.spare else self.new_frame()
        cdef Program program = self.program
        cdef const SxRegister *result = frame.registers + program.c.results.reg
        cdef const SxType *type = program.c.types + program.c.results.type
        cdef LastText last
        cdef SxStatus status
        self.spare = last.item = NULL
        try:
            if self.refused is not None:
                self.check_keys(row)
            load_row(program, frame, row, &last)
            status = sx_run_row(frame)
            if status and frame.fault[0] <= SX_TRUNCATION:
                raise_status(status, 0)
            if not frame.fault[0]:
                if last.item and type.kind == SX_TEXT and not result.has_null and (
                    result.one.text.ptr == last.text.ptr and result.one.text.len == last.text.len
                ):
                    return <object>last.item
                return self.value_of(result, type, exact)
            problem = frame.fault[0], frame.fault_step[0]
        except (LookupError, TypeError, TooLarge) as error:
            problem = error
        finally:
            sx_end_row(frame)
            if self.spare:
                sx_frame_free(frame)
            else:
                self.spare = frame
        raise self._error(row, problem)

    def _trace(self, row, list watched):
        cdef SxFrame *frame = self.new_frame()
        cdef bytearray outcomes
        cdef LastText last
        cdef size_t step, register, type
        try:
            outcomes = bytearray(self.program.c.step_count + 1)
            load_row(self.program, frame, row, &last)
            if frame.fault[0]:
                outcomes[frame.fault_step[0]] = 1 + frame.fault[0]
            if status := sx_trace_row(frame, <uint8_t *><char *>outcomes):
                raise_status(status, 0)
            return outcomes, [
                self.value_of(frame.registers + register, self.program.c.types + type, False)
                if outcomes[step] else None
                for step, register, type in watched
            ]
        except (LookupError, TypeError, TooLarge) as error:
            raise self._error(row, error) from None
        finally:
            sx_frame_free(frame)
