import numpy as np

from ._lexicon import Lexicon

class Trie:
    def __init__(
        self, terms: list[str], numbers: np.ndarray, case_sensitive: bool, lexicon: Lexicon
    ) -> None: ...
