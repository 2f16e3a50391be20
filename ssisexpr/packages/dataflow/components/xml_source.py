"""XML Source: an output for each element that has columns."""

from __future__ import annotations

from typing import Self

from ...resources.datasets.xml_file import XmlRowset
from .base.reading import SourceOutput, outputs_in_use
from .base.rows import ErrorOutput, type_of
from .base.saved import SavedComponent
from .table_source import TableSource


class XmlSource(TableSource):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        mode = saved.choice("AccessMode", ("path", "path in a variable", "text in a variable"))
        in_variable = mode != "path"
        data = (
            saved.variable(saved.setting("XMLDataVariable"))
            if in_variable
            else saved.value("XMLData")
        )
        error_ports = [port for port in saved.component.outputs if port.is_error]
        by_rowset = {saved.setting("RowsetID", port): port for port in error_ports}
        outputs = []
        for port in outputs_in_use(saved):
            rowset = saved.setting("RowsetID", port) or port.name
            columns = {
                port.outside(c).name: port.outside(c).type or type_of(c) for c in port.columns
            }
            dataset = XmlRowset(None, data, rowset, columns, mode == "text in a variable")
            outputs.append(
                SourceOutput.of(saved, port, dataset, ErrorOutput(by_rowset.get(rowset)))
            )
        return cls(tuple(outputs))
