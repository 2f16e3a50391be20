# cython: auto_pickle=False, boundscheck=False, wraparound=False, cdivision=True
"""The C machine, as Python sees it. machine.pyi documents the names."""

cimport cython
from cpython cimport datetime as dt
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, PyTypeObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from cpython.unicode cimport PyUnicode_KIND
from libc.math cimport INFINITY, isinf
from libc.stdint cimport INT64_MAX, INT64_MIN, SIZE_MAX, UINT64_MAX, uintptr_t
from libc.string cimport memchr, memcpy, memset

from .csrc cimport *

from decimal import Context, Decimal
from numbers import Integral, Real
from uuid import UUID

dt.import_datetime()

cdef object DECIMAL = Decimal
# A context of our own is quicker than the thread's, and rounds no value of SSIS's.
cdef object DECIMAL_FROM_TEXT = Context(prec=38).create_decimal


class TooLarge(Exception):
    pass


class Corrupt(Exception):
    pass


class OutputFull(Exception):
    pass


class ParameterFailed(Exception):
    pass


class Misfit(Exception):
    pass


cdef int raise_status(SxStatus status, size_t row) except -1:
    if status == SX_NO_MEMORY:
        raise MemoryError
    raise (TooLarge if status == SX_TOO_LARGE else Corrupt if status == SX_CORRUPT else OutputFull)(row)


cdef void *allocate(size_t count, size_t size) except NULL:
    cdef void *memory = sx_calloc(count + 1, size)
    if not memory:
        raise MemoryError
    return memory


include "values_in.pxi"
include "values_out.pxi"
include "program.pxi"
include "rows.pxi"
include "columns.pxi"
