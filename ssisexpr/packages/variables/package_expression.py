"""An expression of a package as its users see it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...dtypes import SsisType
from ...expression import Expression
from .analysis import Analysis
from .masking import Masker


class PackageExpression:
    """An expression in a package. Call it with a row, which maps column names to values.

    It uses the package's column types, variables and locale. If two columns of a flow share a name,
    each is also known by its component's name, as in `Data Conversion.City`.

    - `file` and `line` say where it is saved, and `place` is its path in the package.
    - `kind` says how it is used, such as `derived-column`, `variable` or `property`.
    - `disabled` says whether its task is disabled.
    """

    def __init__(self, analysis: Analysis, masker: Masker) -> None:
        location = analysis.location
        self.analysis = analysis
        self.file = location.file
        self.line = location.line
        self.place = location.place
        self.kind = location.use.value
        self.disabled = location.task.disabled
        self._masker = masker

    def __repr__(self) -> str:
        return f"<{self.place}: {self.text}>"

    def __call__(self, row: Mapping[str, Any] | None = None) -> Any:
        return self.compiled(row or {})

    @property
    def text(self) -> str:
        """The expression as the designer shows it, with its secrets masked."""
        location = self.analysis.location
        text = self.analysis.source if location.text == location.stored else location.text
        return self._masker.source(text, secret=self.analysis.is_secret)

    @property
    def type(self) -> SsisType | None:
        """The type in which its result is stored, or `None` if it does not compile."""
        return self.analysis.expression.type if self.analysis.expression else None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that it reads."""
        expression = self.analysis.expression
        return expression.columns if expression else tuple(self.analysis.reads_columns)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables and parameters that it reads."""
        return (*(variable.name for variable in self.analysis.reads), *self.analysis.absent)

    @property
    def compiled(self) -> Expression:
        """The compiled `Expression`. This raises an `Error` if the expression cannot be used."""
        if problem := self.analysis.problem(self._masker):
            raise problem
        assert self.analysis.expression
        return self.analysis.expression
