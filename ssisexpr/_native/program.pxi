# The machine's tables, and programs built from the engine's lists.

cdef list signatures():
    cdef const SxSignature *entry = sx_signatures
    found = []
    while entry.operation:
        kinds = tuple([entry.argument[k] for k in range(3) if entry.argument[k]])
        found.append((entry.operation.decode(), entry.result, kinds, entry.traits))
        entry += 1
    return found


cdef dict type_table():
    cdef size_t number = 0
    found = {}
    while sx_type_names[number].name:
        found[sx_type_names[number].name.decode()] = number, sx_type_names[number].kind
        number += 1
    return found


cdef list fault_names():
    cdef size_t number = 0
    found = [None]
    while sx_fault_names[number]:
        found.append(sx_fault_names[number].decode())
        number += 1
    return found


KERNELS = signatures()
TYPES = type_table()
FAULTS = fault_names()
CHEAP, SLOW, SPARSE = SX_CHEAP, SX_SLOW, SX_SPARSE
MAY_FAIL, VARIADIC = SX_MAY_FAIL, SX_VARIADIC
MOST_ARGUMENTS, MOST_BLOCK_ROWS, NOWHERE = SX_MOST_ARGUMENTS, SX_MOST_BLOCK_ROWS, SX_NOWHERE
MOST_CIRCUIT_BITS, MOST_GATES = SX_MOST_CIRCUIT_BITS, SX_MOST_GATES


cdef SxDec wide_bound(object bound) except *:
    return SxDec(bound & UINT64_MAX, bound >> 64)


@cython.final
cdef class Type:
    cdef SxType c
    cdef object tables  # keeps the code page's memory alive

    def __init__(self, str name, int scale, length, least, most, tables):
        cdef const uint16_t[::1] bytes_of_unit, unit_of_bytes, best_fit
        self.c.id, self.c.kind = TYPES[name]
        self.c.scale = scale
        self.c.length = SIZE_MAX if length is None else length
        self.c.least, self.c.most = max(least, INT64_MIN), min(most, INT64_MAX)
        self.c.wide_least, self.c.wide_most = wide_bound(least), wide_bound(most)
        if tables:
            self.tables = tables
            bytes_of_unit, unit_of_bytes, best_fit = tables
            self.c.code_page = SxCodePage(
                &bytes_of_unit[0], &unit_of_bytes[0], &best_fit[0], all(tables[0][0xC0:0x100])
            )


cdef inline int32_t index_below(Py_ssize_t index, size_t count) except -1:
    if <size_t>index >= count:
        raise ValueError("the program points outside itself")
    return index


@cython.final
@cython.no_gc_clear  # `original` must last until __dealloc__
cdef class Program:
    cdef SxProgram c
    cdef SxArena text  # of the constants and the locale
    cdef list types
    cdef tuple keys
    cdef object clock
    cdef Program original  # if this is a copy, which owns only its constants

    def __init__(self, *, list types, list constants, list steps, tuple keys, list needs,
                 list results, size_t register_count, size_t branch_depth, tuple locale, clock,
                 tuple limits, circuit):
        cdef Type type
        self.types, self.keys, self.clock = types, keys, clock
        self.text.limit = SIZE_MAX // 2
        self.c.value_limit, self.c.row_limit = limits
        self.c.column_count = len(keys)
        self.c.register_count, self.c.branch_depth = register_count, branch_depth
        self.c.types = <SxType *>allocate(len(types), sizeof(SxType))
        for number, type in enumerate(types):
            self.c.types[number] = type.c
        self.c.needs = <uint8_t *>allocate(len(keys), 1)
        for number in range(len(keys)):
            self.c.needs[number] = needs[number]
        self.add_constants(constants)
        self.add_steps(steps)
        self.add_results(results)
        self.add_locale(locale)
        if circuit is not None:
            self.add_circuit(circuit[0], circuit[1], circuit[2])

    def __dealloc__(self):
        sx_free(self.c.constants)
        sx_arena_reset(&self.text, 0)
        if self.original is None:
            sx_free(self.c.types)
            sx_free(self.c.needs)
            sx_free(self.c.steps)
            sx_free(self.c.results)

    def with_parameters(self, parameters, clock):
        cdef Program copy = Program.__new__(Program)
        cdef size_t count = self.c.constant_count
        cdef SxConstant *constants = <SxConstant *>allocate(count, sizeof(SxConstant))
        memcpy(constants, self.c.constants, count * sizeof(SxConstant))
        copy.original, copy.keys, copy.c = self, self.keys, self.c
        copy.c.constants, copy.text.limit = constants, self.text.limit
        for number, part in parameters:
            copy.compute(constants + index_below(number, count), part, SxClock(clock[0], clock[1]))
        return copy

    cdef int compute(self, SxConstant *constant, Program part, SxClock clock) except -1:
        cdef unsigned kind = self.c.types[constant.type].kind
        cdef SxText *text = &constant.value.text
        cdef SxFrame *frame = sx_row_frame(&part.c)
        cdef uint8_t *room
        if not frame:
            raise MemoryError
        try:
            frame.clock = clock
            status = sx_run_row(frame)
            if status == SX_NO_MEMORY:
                raise MemoryError
            if status or frame.fault[0]:
                raise ParameterFailed
            constant.null = frame.registers[part.c.results.reg].has_null
            constant.value = sx_get_value(frame.registers + part.c.results.reg, kind)
            if kind & SX_VIEW and not constant.null:
                if not (room := sx_reserve(&self.text, text.len)):
                    raise MemoryError
                memcpy(room, text.ptr, text.len)
                text[0] = sx_commit_text(&self.text, room + text.len)
                self.note_surrogates(constant)
        finally:
            sx_frame_free(frame)

    cdef void note_surrogates(self, const SxConstant *constant) noexcept:
        if self.c.types[constant.type].kind == SX_TEXT and not constant.null:
            if memchr(constant.value.text.ptr, 0xED, constant.value.text.len):
                self.c.has_surrogates = True

    cdef add_constants(self, list constants):
        cdef SxConstant *constant
        cdef const SxType *type
        self.c.constants = <SxConstant *>allocate(len(constants), sizeof(SxConstant))
        for register, type_number, value in constants:
            constant = self.c.constants + self.c.constant_count
            constant.reg = index_below(register, self.c.register_count)
            constant.type = index_below(type_number, len(self.types))
            type = self.c.types + constant.type
            slot = read_value(value, type, &self.text, &constant.value)
            if slot == SX_SLOT_MISFIT:
                raise Misfit(value)
            constant.null = slot == SX_SLOT_NULL
            self.note_surrogates(constant)
            self.c.constant_count += 1

    cdef add_steps(self, list steps):
        cdef SxStep *step
        cdef size_t registers = self.c.register_count, types = len(self.types), k
        cdef list arguments
        self.c.steps = <SxStep *>allocate(len(steps), sizeof(SxStep))
        for kernel, out, type, arguments, first_type, second_type, option, target, guard in steps:
            step = self.c.steps + self.c.step_count
            step.kernel = index_below(kernel, len(KERNELS))
            step.out, step.type = index_below(out, registers), index_below(type, types)
            step.argument_count = index_below(len(arguments), SX_MOST_ARGUMENTS + 1)
            for k in range(<size_t>step.argument_count):
                step.argument[k] = index_below(arguments[k], registers)
            step.argument_type[0] = index_below(first_type, types)
            step.argument_type[1] = index_below(second_type, types)
            step.option = option
            step.target = index_below(target + 1, len(steps) + 2) - 1
            step.guard = index_below(guard + 1, len(steps) + 1) - 1
            self.c.step_count += 1

    cdef add_results(self, list results):
        cdef size_t edges = self.c.step_count + 1
        self.c.results = <SxResult *>allocate(len(results), sizeof(SxResult))
        for register, type, first, body, end in results:
            self.c.results[self.c.result_count] = SxResult(
                index_below(register, self.c.register_count),
                index_below(type, len(self.types)),
                index_below(first, edges),
                index_below(body, edges),
                index_below(end, edges),
            )
            self.c.result_count += 1

    cdef add_circuit(self, list gates, validity, truth):
        cdef SxCircuit *circuit = &self.c.circuit
        cdef size_t wires = 2 + 2 * index_below(self.c.column_count, SX_MOST_CIRCUIT_BITS + 1)
        for tested, if_set, if_clear in gates:
            circuit.gates[index_below(circuit.gate_count, SX_MOST_GATES)] = SxGate(
                index_below(tested, wires), index_below(if_set, wires), index_below(if_clear, wires)
            )
            circuit.gate_count += 1
            wires += 1
        circuit.validity, circuit.truth = index_below(validity, wires), index_below(truth, wires)
        circuit.exists = True

    cdef add_locale(self, tuple texts):
        cdef SxLocale *locale = &self.c.locale
        cdef SxText *fields[7]
        fields[:] = [&locale.date_pattern, &locale.time_pattern, &locale.am, &locale.pm,
                     &locale.decimal, &locale.group, &locale.currency]
        for k in range(7):
            keep_text(texts[k], &self.text, fields[k])

    cdef int read_clock(self, SxClock *clock) except -1:
        if self.clock is not None:
            clock.local, clock.utc = self.clock()
        return 0
