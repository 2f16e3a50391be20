"""Variables and columns that are written as text: `NAME[:TYPE]=VALUE`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Self

from ..dataclass import dataclass
from ..dtypes import SsisType, Variable
from ..errors import EvaluationError, UsageError, show
from ..options import Option
from .built_in import text_reader

_SETTING = re.compile(r"(.+?)(?:(?<!:):\s*(\(?DT_[^=:]*))?=(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Setting:
    """`NAME[:TYPE]=VALUE`. Without a type the value is text, as a CSV column is."""

    name: str
    type: SsisType | None
    text: str

    @classmethod
    def parse(cls, written: str) -> Self | None:
        """None if `written` does not have that form."""
        found = _SETTING.fullmatch(written)
        if found is None:
            return None
        name, spelling, text = found.groups()
        return cls(name.strip(), SsisType.parse(spelling) if spelling else None, text)

    @property
    def variable(self) -> str:
        """The name without the marks that a variable has in an expression."""
        return self.name.removeprefix("@").strip("[]")

    def read(self, locale: str | None, fallback: SsisType | None = None) -> Any:
        """The value, read as strictly as a typed column of a text file is."""
        target = self.type or fallback
        if target is None:
            return self.text
        try:
            return text_reader("value", target, locale, exact=True)({"value": self.text})
        except EvaluationError as error:
            hint = (
                f"name one, as in {Option('locale', 'de-DE')}"
                if error.code == "needs-locale"
                else None
            )
            message = f"{self.name} cannot be {show(self.text)}: {error.message}"
            raise UsageError(message, code=error.code, hint=hint) from None


def read_variables(settings: Iterable[Setting], locale: str | None) -> dict[str, Any]:
    """The `variables=` of `compile`."""
    return {
        each.variable: Variable(each.read(locale), each.type) if each.type else each.text
        for each in settings
    }
