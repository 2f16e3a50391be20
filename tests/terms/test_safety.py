"""The native code under bad memory, bad files, failed allocations, threads and signals."""

import gzip
import mmap
import signal
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssisexpr
from ssisexpr import TermLookup, extract_terms, singularize, tokenize
from ssisexpr._native import storage
from ssisexpr.limits import MAX_TEXT_BYTES
from ssisexpr.terms import model
from ssisexpr.terms._lexicon import Lexicon
from ssisexpr.terms._tagger import WEIGHT_BYTES

from ..memory_safety import fail_each_allocation, guarded
from .helpers import found, scores, some_texts

TERMS = ["pump", "water tank", "café"]
LAYOUTS = [pa.string(), pa.large_string(), pa.string_view()]
JOBS = {"lookup": lambda texts: found(TERMS, texts), "extraction": scores}
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


@each_job
@pytest.mark.parametrize("edge", ["start", "end"])
@pytest.mark.parametrize("layout", [*LAYOUTS, pa.dictionary(pa.int64(), pa.string())], ids=str)
def test_nothing_outside_a_buffer_is_read(job, layout, edge):
    for last in ["pump", "a.", "the water tank'", "the pump at the café", "x" * 64, None]:
        texts = ["-pump of some length", last]
        assert job(guarded(pa.array(texts, layout), edge)) == job(texts)


def unchecked(rows):
    array = pa.array(rows, pa.binary())
    return pa.Array.from_buffers(pa.string(), len(array), array.buffers())


@each_job
@pytest.mark.parametrize(
    "bad",
    [b"\xff", b"\x80", b"\xc3", b"\xc0\xaf", b"\xe2\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"],
)
@pytest.mark.parametrize("before", [b"", b"pump", b"a.", b"o'", b"x-", b"the pump " * 3000])
def test_invalid_utf8_is_an_error_that_names_its_row(job, before, bad):
    with pytest.raises(ssisexpr.InputError, match="row 1 is not valid UTF-8"):
        job(guarded(unchecked([b"pump", before + bad, b"\xa9 pump"])))


@given(st.lists(st.binary(max_size=6) | st.text(max_size=6).map(str.encode)).map(b"".join))
def test_exactly_what_python_cannot_decode_is_refused(data):
    try:
        text = data.decode()
    except UnicodeDecodeError:
        with pytest.raises(ssisexpr.InputError):
            scores(unchecked([data]))
    else:
        assert scores(unchecked([data]), kind="both") == scores([text], kind="both")


def corrupted(layout, code, at, value):
    """An array that was sound when pyarrow looked at it."""
    sound = pa.array(["the first pump in a row", "the second pump in a row", "a pump"], layout)
    is_dictionary = pa.types.is_dictionary(layout)
    validity, positions, *data = (sound.indices if is_dictionary else sound).buffers()
    positions = bytearray(positions)
    buffers = [validity, pa.py_buffer(positions), *data]
    if is_dictionary:
        array = pa.DictionaryArray.from_buffers(layout, 3, buffers, sound.dictionary)
    else:
        array = pa.Array.from_buffers(layout, 3, buffers)
    struct.pack_into(code, positions, at, value)
    return array


@pytest.mark.parametrize("job", [*JOBS.values(), TermLookup], ids=[*JOBS, "terms"])
@pytest.mark.parametrize("value", [-1, 10_000, 2**31 - 1])
@pytest.mark.parametrize(
    "place",
    [
        (pa.string(), "<i", 4),
        (pa.large_string(), "<q", 16),
        (pa.string_view(), "<i", 16),
        (pa.string_view(), "<i", 24),
        (pa.string_view(), "<i", 28),
        (pa.dictionary(pa.int32(), pa.string()), "<i", 4),
    ],
    ids=str,
)
def test_corrupt_offsets_are_an_error(job, place, value):
    with pytest.raises(ssisexpr.InputError, match="corrupt"):
        job(corrupted(*place, value))


@each_job
def test_a_row_over_the_limit_is_refused_unread(job):
    untouched = pa.py_buffer(mmap.mmap(-1, MAX_TEXT_BYTES + 1))
    offsets = pa.py_buffer(struct.pack("<3i", 0, 0, MAX_TEXT_BYTES + 1))
    with pytest.raises(ssisexpr.LimitError, match="row 1 is over the limit of 256 MiB"):
        job(pa.Array.from_buffers(pa.string(), 2, [None, offsets, untouched]))


def test_long_words_are_compared_whole():
    one, other = ("x" * 500_000 + middle + "x" * 500_000 for middle in "ab")
    texts = [f"We saw the {word} there." for word in (one, other, one)]
    assert found([one], texts) == [[0, one, 1], [2, one, 1]]
    assert scores(texts) == {one: 2, other: 1}


def small_model(keys=b"cat\ncats\n", singulars=(1, 1), weights=WEIGHT_BYTES):
    return model.write_model(keys, bytes(8), struct.pack("<2I", *singulars), bytes(weights))


def test_a_model_reads_back():
    assert model.read_model(small_model()).lexicon.singularize("CATS") == "CAT"


DAMAGE = {
    "empty": lambda: b"",
    "not gzip": lambda: b"model",
    "cut short": lambda: small_model()[:-20],
    "checksum": lambda: small_model()[:-8] + bytes(8),
    "version": lambda: gzip.compress(b"X" + gzip.decompress(small_model())[1:]),
    "huge": lambda: gzip.compress(model.MAGIC + b"\xff" * 8),
    "few weights": lambda: small_model(weights=WEIGHT_BYTES - 1),
    "many weights": lambda: small_model(weights=WEIGHT_BYTES + 1),
    "few words": lambda: small_model(keys=b"cat\ncats"),
    "empty word": lambda: small_model(keys=b"cat\n\n"),
    "word twice": lambda: small_model(keys=b"cat\ncat\n"),
    "not UTF-8": lambda: small_model(keys=b"cat\n\x80\n"),
    "wild singular": lambda: small_model(singulars=(1, 3)),
}


@pytest.mark.parametrize("damaged", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_model_is_refused(damaged):
    with pytest.raises(ssisexpr.InputError, match="model for term mining is damaged"):
        model.read_model(damaged())


def test_each_allocation_may_fail():
    texts = [*some_texts(12), " ".join(f"the pump{n}x," for n in range(140))]
    terms = [*TERMS, *(f"pump{n}x" for n in range(20))]
    shared = TermLookup(terms, case_sensitive=True)
    column = pa.array(texts).dictionary_encode()
    calls = [
        lambda: tokenize(texts[-1] * 30),
        lambda: singularize("geese"),
        lambda: Lexicon(b"a\n", bytes(4), bytes(4)).singularize("cats"),
        lambda: found([*terms, "z" * 20], ["pump"], case_sensitive=True),
        lambda: shared.lookup(column, threads=1),
        lambda: extract_terms(texts, kind="both", threads=1),
        lambda: extract_terms(["Wait... for the big Pumps"] * 2, "both", threads=1, examples=1),
    ]
    assert all(fail_each_allocation(storage, call) for call in calls)


@pytest.mark.usefixtures("tiny_pieces")
def test_eight_threads_share_one_lookup():
    lookup = TermLookup(TERMS)
    inputs = [pa.array(some_texts(200, seed)) for seed in range(16)]
    expected = [lookup.lookup(texts, threads=1) for texts in inputs]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda texts: lookup.lookup(texts, threads=2), inputs)) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_work_that_would_take_hours(threads):
    row = pa.array(["the pump feeds a tank " * 400_000])
    column = pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), row)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            extract_terms(column, threads=threads)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
