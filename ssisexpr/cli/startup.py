"""Keeping pandas out of a command that does not need it."""

import sys


class _WithoutPandas:
    """pyarrow imports pandas wherever it is installed, which doubles a command's start-up time."""

    @staticmethod
    def find_spec(name: str, *where: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the commands do not use pandas", name=name)


def keep_pandas_out() -> None:
    sys.meta_path.insert(0, _WithoutPandas)


def allow_pandas() -> None:
    """The user's own functions may want it."""
    if _WithoutPandas in sys.meta_path:
        sys.meta_path.remove(_WithoutPandas)
