"""Words and their singulars."""

from ..errors import UsageError
from ._scanner import tokenize as tokenize
from .model import english


def singularize(word: str) -> str:
    """Returns the singular of an English common noun, in the same letter case.

    `geese` becomes `goose`. A word that the dictionary lacks loses a regular plural ending, and a
    word that is not a plural is returned unchanged. Raises `UsageError` if `word` is not a `str`.
    """
    if not isinstance(word, str):
        raise UsageError(f"singularize takes a str, not {type(word).__name__}", code="not-text")
    return english().lexicon.singularize(str.__str__(word))
