"""Script Component. Its code is never run: a function or the user's rows replace it."""

import re
from dataclasses import dataclass, replace
from typing import Self

from ...resources.datasets.dataset import Dataset
from ...resources.environment import Environment
from .base.description import Description
from .base.destinations import plain_write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .python_replacement import PythonReplacement
from .table_source import TableSource
from .third_party_destination import ThirdPartyDestination

_MAIN_FILE = re.compile(r"(.*\\)?(main\.(cs|vb)|.*scriptmain\.vsaitem)", re.IGNORECASE)


@dataclass(frozen=True)
class Script(ComponentKind):
    """A script that has no Python replacement."""

    shape: PythonReplacement
    endpoint: ComponentKind  # a source or a destination, if the script is one
    code: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        shape = PythonReplacement.read(saved)
        endpoint: ComponentKind = shape
        if saved.outputs and not saved.component.inputs:
            endpoint = TableSource.of(saved, Dataset(None))
        elif len(saved.inputs) == 1 and not saved.outputs:
            endpoint = ThirdPartyDestination(plain_write(saved, Dataset(None)))
        return cls(shape, endpoint, saved.package.masker.text(_source(saved)))

    def describe(self) -> Description:
        own, outside = self.shape.describe(), self.endpoint.describe()
        return replace(own, reads=outside.reads, write=outside.write, code=self.code)

    def start(self, environment: Environment) -> Operator:
        return self.endpoint.start(environment)


def _source(saved: SavedComponent) -> str:
    """The author's file. Each file is saved as a name, perhaps an encoding, and a text."""
    properties = saved.component.xml.walk()
    code = next((each for each in properties if each.attributes.get("name") == "SourceCode"), None)
    texts = [each.text for each in code.all("arrayElement")] if code else []
    at = next((at for at, text in enumerate(texts) if _MAIN_FILE.fullmatch(text)), len(texts))
    return max(texts[at + 1 : at + 3], key=len, default="")
