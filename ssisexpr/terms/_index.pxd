# A hash index of records that lie elsewhere, each under a number other than 0.
#
# A cell is a quarter of a Table's slot, and growing reads no key. That suits records which their
# owner reads anyway, and which can hold their own keys. The owner compares those.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from .._native.storage cimport Buffer, append_zeros, prefetch, release


cdef struct Cell:
    uint32_t hash, id  # the id of an empty cell is 0


cdef struct Index:
    Buffer cells
    size_t mask, count
    uint64_t seed[2]


cdef inline int open_index(Index *index, size_t expected) except -1:
    """Readies a zeroed index, whose `cells` must be released even if this fails."""
    from os import urandom

    cdef bytes seed = urandom(sizeof(index.seed))
    memcpy(index.seed, <const char *>seed, sizeof(index.seed))
    index.mask = 255
    while 2 * expected > index.mask:
        index.mask = 2 * index.mask + 1
    return empty_index(index)


cdef inline int empty_index(Index *index) except -1 nogil:
    index.cells.size = index.count = 0
    return append_zeros(&index.cells, (index.mask + 1) * sizeof(Cell))


cdef inline Cell *cell_at(const Index *index, size_t place) noexcept nogil:
    """The search for a hash starts at that place, and goes on until an empty cell."""
    return <Cell *>index.cells.data + (place & index.mask)


cdef inline void fetch_cell(const Index *index, uint32_t hash) noexcept nogil:
    prefetch(cell_at(index, hash))


cdef inline uint32_t likely_id(const Index *index, uint32_t hash) noexcept nogil:
    """A guess that takes no branch, or 0. Common keys come early, and so get their first cell."""
    cdef const Cell *cell = cell_at(index, hash)
    return cell.id & -<uint32_t>(cell.hash == hash)


cdef inline void place_cell(Index *index, Cell cell) noexcept nogil:
    cdef size_t place = cell.hash
    while cell_at(index, place).id:
        place += 1
    cell_at(index, place)[0] = cell


cdef inline int add_cell(Index *index, uint32_t hash, uint32_t id) except -1 nogil:
    place_cell(index, Cell(hash, id))
    index.count += 1
    return double_index(index) if 2 * index.count > index.mask else 0


cdef inline int double_index(Index *index) except -1 nogil:
    cdef Index larger = index[0]
    cdef Cell *cells = cell_at(index, 0)
    cdef size_t count = 0, k
    larger.cells, larger.mask = Buffer(NULL, 0, 0), 2 * index.mask + 1
    append_zeros(&larger.cells, 2 * index.cells.size)
    for k in range(index.mask + 1):  # closing the gaps first spares a branch that is pure chance
        cells[count] = cells[k]
        count += cells[k].id != 0
    for k in range(count):
        place_cell(&larger, cells[k])
    release(&index.cells)
    index[0] = larger
    return 0
