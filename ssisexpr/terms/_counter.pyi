from ._column import Column
from ._lexicon import Lexicon
from ._scanner import Scanner
from ._tally import Tally

class Counter:
    def __init__(
        self,
        lexicon: Lexicon,
        weights: bytes,
        *,
        nouns: bool,
        phrases: bool,
        nested: bool,
        case_sensitive: bool,
        clean: bool,
        max_length: int,
    ) -> None: ...
    @property
    def scanner(self) -> Scanner: ...
    def count(self, column: Column, start: int, stop: int, first_row: int) -> None: ...
    def locate(
        self, column: Column, start: int, stop: int, first_row: int
    ) -> tuple[bytes, bytes]: ...
    @property
    def tally(self) -> Tally: ...
