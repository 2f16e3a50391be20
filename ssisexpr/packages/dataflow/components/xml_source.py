"""XML Source: an output for each element that has columns."""

from typing import Self

from ...resources.datasets.xml_file import XmlRowset
from .base.rows import ErrorOutput
from .base.saved import SavedComponent
from .base.sources import SourceOutput, outputs_in_use, outside_types
from .table_source import TableSource


class XmlSource(TableSource):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        mode = saved.choice("AccessMode", ("path", "path in a variable", "text in a variable"))
        if mode == "path":
            data = saved.value("XMLData")
        else:
            data = saved.variable(saved.setting("XMLDataVariable"))
        error_ports = [port for port in saved.component.outputs if port.is_error]
        by_rowset = {saved.setting("RowsetID", port): port for port in error_ports}
        outputs = []
        for port in outputs_in_use(saved):
            rowset = saved.setting("RowsetID", port) or port.name
            columns = outside_types(port)
            dataset = XmlRowset(None, data, rowset, columns, mode == "text in a variable")
            errors = ErrorOutput(by_rowset.get(rowset))
            outputs.append(SourceOutput.of(saved, port, dataset, errors))
        return cls(tuple(outputs))
