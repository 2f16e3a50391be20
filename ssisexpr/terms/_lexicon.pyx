# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""The words that the model knows, with their singulars and plurals."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcmp, memcpy, strlen

from ._scanner cimport is_connector, utf8_of, write_key
from .._native.storage cimport (
    KEY_PREFIX, append, append_zeros, contents, fetch, insert, open_table, prefetch, release,
    release_table, reserve, size_of, text_of,
)


cdef struct Links:
    uint32_t singular  # the word's own id if it never changes; 0 if only a rule can tell
    uint32_t first_plural, next_plural  # the list of the words that have one singular


@cython.final
cdef class Lexicon:
    """Immutable. `keys` holds each word followed by LF; the others hold a uint32 for each word.

    Raises ValueError if they do not fit together.
    """

    def __cinit__(self, bytes keys not None, bytes traits not None, bytes singulars not None):
        cdef size_t count = <size_t>len(traits) // sizeof(uint32_t), size
        if len(singulars) != len(traits) or <size_t>keys.count(b"\n") != count:
            raise ValueError("the parts of the lexicon differ in length")
        keys.decode("utf-8")
        open_table(&self.words, count)
        append_zeros(&self.links, (count + 1) * sizeof(Links))

        cdef bytes padded = keys + bytes(16)
        cdef const uint8_t *text = padded
        cdef const uint8_t *end = text + len(keys)
        cdef Links *links = <Links *>self.links.data
        cdef Slot *slot
        cdef Key key
        cdef uint32_t id, singular
        for id in range(1, <uint32_t>count + 1):
            size = <size_t>(<const uint8_t *>memchr(text, c'\n', <size_t>(end - text)) - text)
            key = key_in(&self.words, text, size, 0)
            slot = insert(&self.words, &key)
            memcpy(&slot.value, <const char *>traits + sizeof(id) * (id - 1), sizeof(id))
            memcpy(&singular, <const char *>singulars + sizeof(id) * (id - 1), sizeof(id))
            if size == 0 or slot.id != id or singular > count:
                raise ValueError(f"word {id} of the lexicon is wrong")
            links[id].singular = singular
            if singular and singular != id:
                links[id].next_plural = links[singular].first_plural
                links[singular].first_plural = id
            text += size + 1

    def __dealloc__(self):
        release_table(&self.words)
        release(&self.links)

    cdef bint find_singular(self, const uint8_t *key, size_t size, Edit *edit) noexcept nogil:
        """Whether the dictionary has a singular for the word, or else for its last part."""
        cdef const Links *links = <const Links *>self.links.data
        cdef uint32_t id = look_up(self, key, size).id
        cdef size_t part
        if not links[id].singular:
            part = last_part(key, size)
            id = look_up(self, key + part, size - part).id if part else 0
        if links[id].singular:
            edit[0] = edit_between(&self.words, id, links[id].singular)
        return links[id].singular != 0

    cdef Edit singular(
        self, const uint8_t *word, size_t size, const uint8_t *key, size_t key_size, bint guess
    ) noexcept nogil:
        """What makes a plural singular. An unknown one stays, unless asked to `guess`."""
        cdef Edit edit = acronym_plural(word, size)
        if edit.dropped or self.find_singular(key, key_size, &edit) or not guess:
            return edit
        cdef size_t part = last_part(key, key_size)
        return regular_singular(key + part, key_size - part)

    cdef void fetch_plurals(self, const Key *words, size_t count) noexcept nogil:
        """Starts most of what `list_plurals` will read of some words on its way to the cache."""
        cdef const Links *links = <const Links *>self.links.data
        cdef uint8_t plural[KEY_PREFIX]
        cdef Key key
        cdef uint32_t id
        cdef size_t k
        for k in range(count):
            fetch(&self.words, words + k)
            if words[k].size < KEY_PREFIX:
                memcpy(plural, words[k].text, KEY_PREFIX)
                plural[words[k].size] = c's'
                key = key_in(&self.words, plural, words[k].size + 1, 0)
                fetch(&self.words, &key)
        for k in range(count):
            id = find(&self.words, words + k).id
            prefetch(links + id)
            prefetch(<const uint64_t *>self.words.ends.data + id)
        for k in range(count):
            id = find(&self.words, words + k).id
            if id:
                prefetch(text_of(&self.words, id))

    cdef int list_plurals(self, const uint8_t *key, size_t size, Buffer *edits) except -1 nogil:
        """Fills `edits` with an Edit for each plural of a word.

        Those are the dictionary's, and the regular forms of which it says nothing.
        """
        cdef const Links *links = <const Links *>self.links.data
        cdef size_t part = last_part(key, size), start = 0, k
        cdef uint32_t id, plural
        cdef Edit edit
        edits.size = 0
        while True:
            id = look_up(self, key + start, size - start).id
            plural = links[id].first_plural
            while plural:
                edit = edit_between(&self.words, id, plural)
                append(edits, &edit, sizeof(edit))
                plural = links[plural].next_plural
            if start == part:
                break
            start = part
        if size - part < 2:
            return 0

        cdef Edit regular[2]
        cdef size_t count = 0
        if key[size - 1] != c's':
            regular[count] = suffix(0, "s")
            count += 1
        if key[size - 1] in b"sxzo" or ends_with(key, size, "ch") or ends_with(key, size, "sh"):
            regular[count] = suffix(0, "es")
            count += 1
        elif key[size - 1] == c'y':
            regular[count] = suffix(1, "ies")
            count += 1
        cdef Buffer form = Buffer(NULL, 0, 0)
        try:
            for k in range(count):
                form.size = 0
                append_edited(&form, key, size, regular[k], False)
                if not self.find_singular(form.data, form.size, &edit):
                    append(edits, &regular[k], sizeof(Edit))
        finally:
            release(&form)
        return 0

    def singularize(self, str word not None):
        """The singular of `word`, taken as a common noun."""
        cdef bytes spelling = utf8_of(word)
        cdef size_t size = <size_t>len(spelling)
        cdef Buffer key = Buffer(NULL, 0, 0), result = Buffer(NULL, 0, 0)
        cdef Edit edit
        try:
            reserve(&key, size)
            key.size = write_key(key.data, spelling, size, True)
            edit = self.singular(spelling, size, key.data, key.size, True)
            if not (edit.dropped or edit.size):
                return word
            append_edited(&result, spelling, size, edit, is_capital(spelling[size - 1]))
            return contents(&result).decode("utf-8")
        finally:
            release(&key)
            release(&result)


cdef size_t last_part(const uint8_t *key, size_t size) noexcept nogil:
    """Where a word's last part begins: after its last connector, or else at 0."""
    while size and not (is_connector(key[size - 1]) or key[size - 1] == c' '):
        size -= 1
    return size


cdef inline bint continues(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline Edit suffix(size_t dropped, const char *added) noexcept nogil:
    return Edit(dropped, <const uint8_t *>added, strlen(added))


cdef inline bint ends_with(const uint8_t *key, size_t size, const char *ending) noexcept nogil:
    cdef size_t length = strlen(ending)
    return size >= length and memcmp(key + size - length, ending, length) == 0


cdef Edit edit_between(const Table *words, uint32_t source, uint32_t target) noexcept nogil:
    cdef const uint8_t *old = text_of(words, source)
    cdef const uint8_t *new = text_of(words, target)
    cdef size_t old_size = size_of(words, source), new_size = size_of(words, target)
    cdef size_t shared = 0, dropped = 0, k
    while shared < min(old_size, new_size) and old[shared] == new[shared]:
        shared += 1
    while shared < old_size and continues(old[shared]):
        shared -= 1
    for k in range(shared, old_size):
        dropped += not continues(old[k])
    return Edit(dropped, new + shared, new_size - shared)


cdef Edit acronym_plural(const uint8_t *word, size_t size) noexcept nogil:
    """Drops the small s of DVDs, KPIs or MP3s, whatever the dictionary makes of those letters."""
    return suffix(
        size > 2
        and word[size - 1] == c's'
        and (is_capital(word[size - 2]) or c'0' <= word[size - 2] <= c'9')
        and is_capital(word[size - 3]),
        "",
    )


cdef Edit regular_singular(const uint8_t *key, size_t size) noexcept nogil:
    if size < 3 or key[size - 1] != c's' or key[size - 2] in b"siu":
        return suffix(0, "")
    if size > 4 and ends_with(key, size, "ies"):
        return suffix(3, "y")
    if (
        ends_with(key, size, "sses") or ends_with(key, size, "xes") or ends_with(key, size, "zzes")
        or ends_with(key, size, "ches") or ends_with(key, size, "shes")
        or ends_with(key, size, "viruses")
    ):
        return suffix(2, "")
    return suffix(1, "")


cdef int append_edited(
    Buffer *to, const uint8_t *word, size_t size, Edit edit, bint capitals
) except -1 nogil:
    """Appends `word`, in any case, as an edit of its key changes it."""
    cdef size_t k
    while edit.dropped:
        size -= 1
        edit.dropped -= not continues(word[size])
    append(to, word, size)
    append(to, edit.added, edit.size)
    for k in range(to.size - edit.size, to.size):
        if capitals and c'a' <= to.data[k] <= c'z':
            to.data[k] -= 32
    return 0
