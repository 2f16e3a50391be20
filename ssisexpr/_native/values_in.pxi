# Python objects as the machine's values.

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef inline uint8_t *reserve(SxArena *arena, size_t size) except NULL:
    cdef uint8_t *room = sx_reserve(arena, size)
    if not room:
        raise_status(arena.failure, 0)
    return room


cdef inline int keep_text(str text, SxArena *arena, SxText *kept) except -1:
    cdef size_t count = PyUnicode_GET_LENGTH(text), width = PyUnicode_KIND(text)
    cdef uint8_t *to
    if PyUnicode_IS_ASCII(text):
        to = <uint8_t *>memcpy(reserve(arena, count), PyUnicode_DATA(text), count) + count
    else:
        to = reserve(arena, count * (6 if width == 4 else width + 1))
        to = sx_from_code_points(to, PyUnicode_DATA(text), count, width)
    kept[0] = sx_commit_text(arena, to)
    return 0


cdef int keep_bytes(bytes data, SxArena *arena, SxText *kept) except -1:
    cdef size_t size = len(data)
    kept[0] = sx_commit_text(arena, <uint8_t *>memcpy(reserve(arena, size), <char *>data, size) + size)
    return 0


cdef int read_digits(object number, const SxType *type, SxArena *arena, SxValue *value) except -1:
    """Whether a Decimal, or an int past 64 bits, fits."""
    cdef SxText text
    cdef SxDec exact
    if type.kind == SX_REAL:
        number = Decimal(number)
        value.real = float(number) if number.is_finite() else INFINITY
        return not isinf(value.real)
    keep_text(str(number), arena, &text)
    cdef SxShortNumber usual = sx_read_short_number(text, ord("."))
    if usual.read:
        return sx_intake_exact(sx_dec(usual.digits), usual.places, type, value)
    return not sx_read_exact(text, &sx_plain_numbers, SX_STRICT, type, &exact) and sx_intake_exact(
        exact, type.scale, type, value
    )


cdef inline int64_t ticks_of(int hour, int minute, int second, int microsecond) noexcept:
    return ((hour * 60 + minute) * 60 + second) * SX_SECOND + microsecond * 10


cdef int read_date(object moment, const SxType *type, SxValue *value) except -1:
    """Whether a date or datetime fits. Only DT_DBTIMESTAMPOFFSET can keep an offset."""
    cdef int64_t offset = 0, ticks = SX_DAY * sx_days_of(
        SxDate(dt.date_year(moment), dt.date_month(moment), dt.date_day(moment))
    )
    if dt.PyDateTime_Check(moment):
        ticks += ticks_of(
            dt.datetime_hour(moment),
            dt.datetime_minute(moment),
            dt.datetime_second(moment),
            dt.datetime_microsecond(moment),
        )
        if not dt.PyDateTime_CheckExact(moment):  # pandas' has nanoseconds
            hundreds, rest = divmod(getattr(moment, "nanosecond", 0), 100)
            if rest:
                return False
            ticks += hundreds
        if dt.datetime_tzinfo(moment) is not None and (shift := moment.utcoffset()) is not None:
            minutes, rest = divmod(shift.total_seconds(), 60)
            if type.kind != SX_ZONED or rest or abs(minutes) > SX_MOST_OFFSET_MINUTES:
                return False
            offset = int(minutes)
    value.pair.high = offset
    value.i64 = ticks - offset * SX_MINUTE
    return 0 <= value.i64 < SX_END_OF_TIME


cdef object plain(object item):
    """The built-in object for a NumPy scalar, one of pandas' NULLs, or a subclass."""
    if type(item).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(item, str):
        return str.__str__(item)
    if hasattr(item, "dtype") and getattr(item, "ndim", None) == 0:
        if item.dtype.kind == "M":
            coarse = item.astype("datetime64[us]")
            return coarse.item() if coarse == item or coarse.item() is None else item
        return item.item()
    for kind, convert in ((Decimal, Decimal), (Integral, int), (Real, float)):
        if isinstance(item, kind) and not isinstance(item, bool):
            return convert(item)
    return bytes(item) if isinstance(item, (bytes, bytearray, memoryview)) else item


cdef inline int read_built_in(object item, const SxType *type, SxArena *arena, SxValue *value) except -1:
    """Whether `item` is one of the usual objects for the type, and fits."""
    cdef unsigned kind = type.kind
    cdef int overflow
    cdef int64_t whole
    cdef PyTypeObject *cls = (<PyObject *>item).ob_type
    if kind == SX_TEXT:
        return cls == <PyTypeObject *>str and not keep_text(<str>item, arena, &value.text)
    if kind & (SX_EXACT | SX_REAL):
        if cls == <PyTypeObject *>int:
            whole = PyLong_AsLongLongAndOverflow(item, &overflow)
            if not overflow:
                return sx_intake_exact(sx_dec(whole), 0, type, value)
            return item.bit_length() <= 1024 and read_digits(item, type, arena, value)
        if cls == <PyTypeObject *>float:
            return sx_intake_real(PyFloat_AS_DOUBLE(item), False, type, value)
        return cls == <PyTypeObject *>DECIMAL and read_digits(item, type, arena, value)
    if kind == SX_BOOL:
        value.truth = item is True
        return item is True or item is False
    if type.id == SX_DT_GUID:
        return isinstance(item, UUID) and not keep_bytes(item.bytes_le, arena, &value.text)
    if kind == SX_BYTES:
        return cls == <PyTypeObject *>bytes and not keep_bytes(<bytes>item, arena, &value.text)
    if not sx_is_time_of_day(type):
        return (
            dt.PyDate_Check(item)
            and (dt.PyDateTime_CheckExact(item) or item == item)  # pandas' NaT is a datetime
            and read_date(item, type, value)
        )
    if not dt.PyTime_Check(item) or dt.time_tzinfo(item) is not None:
        return False
    value.i64 = ticks_of(
        dt.time_hour(item), dt.time_minute(item), dt.time_second(item), dt.time_microsecond(item)
    )
    if not dt.PyTime_CheckExact(item):
        value.i64 += getattr(item, "nanosecond", 0) // 100
    return True


cdef int read_unusual(object item, const SxType *type, SxArena *arena, SxValue *value) except -1:
    item = plain(item)
    if item is None:
        return SX_SLOT_NULL
    return SX_SLOT_VALUE if read_built_in(item, type, arena, value) else SX_SLOT_MISFIT


cdef inline int read_value(object item, const SxType *type, SxArena *arena, SxValue *value) except -1:
    """Gives an SxSlot. Text and bytes are copied to the arena, which pads them."""
    if item is None:
        return SX_SLOT_NULL
    if read_built_in(item, type, arena, value):
        return SX_SLOT_VALUE
    return read_unusual(item, type, arena, value)


cdef inline bint may_hold_zero(object text) noexcept:
    """Looks in the string, since the processor would wait to read back the fresh copy."""
    if type(text) is not str or not PyUnicode_IS_ASCII(text):
        return True
    return memchr(PyUnicode_DATA(text), 0, PyUnicode_GET_LENGTH(text)) != NULL


cdef inline int read_cell(object item, const SxType *type, SxArena *arena, SxValue *value) except -1:
    """As read_value, for a value in a column."""
    cdef int slot = read_value(item, type, arena, value)
    if slot == SX_SLOT_VALUE and type.kind == SX_TEXT and may_hold_zero(item):
        if sx_end_at_zero(&value.text, type):
            return SX_SLOT_CUT
    return slot
