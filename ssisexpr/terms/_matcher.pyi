from ._column import Column
from ._lexicon import Lexicon
from ._scanner import Scanner

class Trie:
    def __init__(
        self, terms: list[str], numbers: list[int], case_sensitive: bool, lexicon: Lexicon
    ) -> None: ...

class Matcher:
    def __init__(self, trie: Trie, overlap: str, clean: bool) -> None: ...
    @property
    def scanner(self) -> Scanner: ...
    def search(
        self, column: Column, start: int, stop: int, first_row: int
    ) -> tuple[bytes, bytes, bytes]: ...
