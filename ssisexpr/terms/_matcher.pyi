from ._column import Column
from ._matches import Matches
from ._scanner import Scanner
from ._trie import Trie

class Matcher:
    def __init__(self, trie: Trie, overlap: str, clean: bool) -> None: ...
    @property
    def scanner(self) -> Scanner: ...
    def search(self, column: Column, start: int, stop: int, first_row: int) -> Matches: ...
