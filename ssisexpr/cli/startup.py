"""Keeping pandas and pyarrow's compute functions out of a command that does not need them."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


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


class _DeferredCompute(SourceFileLoader):
    """Runs `pyarrow.compute` when a name in it is first used, and not when it is imported.

    With `importlib.util.LazyLoader`, a second import statement would run it.
    """

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, *rest: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "pyarrow.compute" else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        def load(name: str) -> Any:
            whole = ModuleType(module.__name__)  # so that no other thread sees it half made
            SourceFileLoader.exec_module(self, whole)
            vars(module).update(vars(whole), __spec__=module.__spec__)
            vars(module).pop("__getattr__", None)
            return getattr(module, name)

        vars(module)["__getattr__"] = load


def defer_compute() -> None:
    """It wraps and documents hundreds of functions, which is a seventh of `derive`'s start."""
    sys.meta_path.insert(0, _DeferredCompute)
