"""Builds one result from many packages, of which any may fail."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from ..packages.dtsx.isolation import Unreadable, isolated
from ..packages.package import Loader, Package
from .outline import Outline
from .scan import AnyPath

Result = TypeVar("Result")
Built_co = TypeVar("Built_co", covariant=True)


class ResultBuilder(Protocol[Built_co]):
    def add(self, outline: Outline) -> object: ...

    def finish(self) -> Built_co: ...


def gather(
    loader: Loader, paths: Sequence[AnyPath], start: Callable[[], ResultBuilder[Result]]
) -> tuple[Result, list[Unreadable]]:
    """What a builder makes of the packages at or under `paths`, and the files that were left out.

    A package that fails may leave half of itself in the builder, so the work starts again without
    it. If the builder fails as it finishes, the packages at fault are those that fail alone.
    """
    failed: dict[str, Unreadable] = {}

    def add(package: Package) -> Unreadable | None:
        if package.file not in failed:
            remember(isolated(package.file, lambda: builder.add(Outline(package))))
        return failed.get(package.file)

    def build_alone(package: Package) -> None:
        alone = start()
        alone.add(Outline(package))
        alone.finish()

    def remember(outcome: object) -> None:
        if isinstance(outcome, Unreadable):
            failed.setdefault(outcome.file, outcome)

    while True:
        builder, known = start(), len(failed)
        left_out = [each for each in loader.each(paths, add) if each]
        if len(failed) > known:
            continue
        result = isolated(" and ".join(map(str, paths)), builder.finish)
        if not isinstance(result, Unreadable):
            return result, left_out
        for outcome in loader.each(paths, build_alone):
            remember(outcome)
        if len(failed) == known:
            raise result.error
