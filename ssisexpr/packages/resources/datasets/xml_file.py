"""The rows that one kind of element of an XML document stands for."""

from __future__ import annotations

import io
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from ....connectors import Address, Source, open_each
from ....connectors.oserrors import naming_os_errors
from ....connectors.text.xml_rows import Rowset, XmlRows
from ....dataclass import dataclass
from ....dtypes import SsisType
from ...dtsx.project import Project
from ...variables.store import PropertyValue
from ..environment import Environment
from .dataset import File


@dataclass(frozen=True)
class XmlRowset(File):
    rowset: str  # RowsetID
    columns: Mapping[str, SsisType]  # those to read
    is_text: bool  # whether `path` holds the document itself

    @property
    def shown_file(self) -> str:
        return "" if self.is_text else super().shown_file

    def found_beside(self, project: Project) -> Path | None:
        return None if self.is_text else super().found_beside(project)

    def paths_to_read(self) -> list[PropertyValue]:
        return [] if self.is_text else [self.path]

    def open(self, environment: Environment, given: Address | None) -> Source:
        if given and given.ending != ".xml":
            return super().open(environment, given)
        rowset, numbers = Rowset(tuple(self.rowset.split("__")), self.columns), count(1)
        if self.is_text and not given:
            text = io.StringIO(environment.use(self.path))
            return XmlRows("the XML in its variable", text, rowset, numbers, environment.note)

        def open_one(address: Address) -> Source:
            with naming_os_errors("read", path := address.location):
                return XmlRows(path, open(path, "rb"), rowset, numbers, environment.note)

        if given is None:
            return open_one(Address(str(self.local_path(environment))))
        return open_each(given, open_one)
