"""Names for the files of an output folder, which no name in a package can make into paths."""

import re
from itertools import count

_UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f\\/:*?"<>|]')


class FileNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def free(self, stem: str, ending: str) -> str:
        """A different name at each call."""
        stem, ending = harmless_stem(stem), _UNFIT.sub("_", ending)[:20]
        names = (
            f"{stem} ({number}){ending}" if number > 1 else stem + ending for number in count(1)
        )
        name = next(free for free in names if free.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def harmless_stem(name: str) -> str:
    """A name that no system takes for a path, a hidden file or a device."""
    stem = re.sub(r"^\.+", "_", _UNFIT.sub("_", name)).strip(" ")
    stem = stem.encode()[:200].decode(errors="ignore")
    is_device = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem)
    return f"_{stem}" if is_device or not stem else stem
