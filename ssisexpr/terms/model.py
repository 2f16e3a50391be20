"""The file that holds the lexicon and the tagger's weights. tools/tagger/train.py writes it.

It is gzip, whose checksum covers it all. Inside, after a header of MAGIC, the number of words and
the size of their keys, come: each key followed by LF; a uint32 of traits for each word; the number
of each word's singular as a uint32; and the weights. Words count from 1. All is little-endian.
"""

import gzip
import io
import struct
import zlib
from functools import cache
from importlib import resources
from typing import NamedTuple

from ..errors import InputError
from ..limits import MAX_MODEL_BYTES
from ._lexicon import Lexicon
from ._tagger import WEIGHT_BYTES

MAGIC = b"SXTERMS3"  # the digit changes with the format and with the tagger's features
_HEADER = struct.Struct("<8sII")


class Model(NamedTuple):
    lexicon: Lexicon
    weights: bytes


def write_model(keys: bytes, traits: bytes, singulars: bytes, weights: bytes) -> bytes:
    header = _HEADER.pack(MAGIC, len(traits) // 4, len(keys))
    return gzip.compress(header + keys + traits + singulars + weights, mtime=0)


def read_model(data: bytes) -> Model:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            magic, count, key_bytes = _HEADER.unpack(file.read(_HEADER.size))
            sizes = [key_bytes, 4 * count, 4 * count, WEIGHT_BYTES]
            if magic != MAGIC or sum(sizes) > MAX_MODEL_BYTES:
                raise ValueError("its header is wrong")
            keys, traits, singulars, weights = map(file.read, sizes)
            if len(weights) != WEIGHT_BYTES or file.read(1):
                raise ValueError("its length is wrong")
        return Model(Lexicon(keys, traits, singulars), weights)
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise InputError(
            f"the model for term mining is damaged: {error}",
            code="corrupt-model",
            hint="install ssisexpr again",
        ) from error


@cache
def english() -> Model:
    """The model that ships in the package."""
    return read_model((resources.files("ssisexpr.terms") / "data" / "english.gz").read_bytes())
