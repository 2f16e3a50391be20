"""The columns of destinations that are shorter than what a data flow sends to them."""

from collections.abc import Iterator, Mapping

from ... import tsql
from ...connectors import find_column
from ...dtypes import SsisType
from ...dtypes.types import STRINGS, T
from ...errors import Diagnostic, Span
from ...packages.dataflow.components.base.description import Write
from ...packages.dtsx.flow_model import Port
from ...packages.resources.databases.connection_strings import database_name
from ...packages.resources.databases.embedded_server import table_types
from ...packages.resources.datasets.database import DatabaseDataset
from ..outline import Outline
from .findings import Finding

_LIMITED = (*STRINGS, T.BYTES)
_UNLIMITED = (T.TEXT, T.NTEXT, T.IMAGE)


def width_findings(outline: Outline, database: tsql.Database | None) -> Iterator[Finding]:
    for task in outline.running:
        for component, node in outline.nodes(task).items():
            write = node.description.write
            if not (write and node.inputs) or node.inputs[0].on_error != "fail":
                continue
            place = f"{task.place}/{component.name}"
            for message in _too_short(write, node.inputs[0], _schema_types(write, database)):
                hint = "widen the column, or truncate the value first"
                found = Diagnostic("narrow-column", message, Span(0, 0), hint, severity="warning")
                yield Finding(outline.package.file, component.line, place, "", found)


def _too_short(write: Write, port: Port, real: Mapping[str, SsisType]) -> Iterator[str]:
    saved = {column.name: column.type for column in port.externals.values()}
    for written in write.columns:
        name, own = find_column(written.name, real), written.column.type
        target = real[name] if name else saved.get(written.name)
        if not (own and target and target.id in _LIMITED and target.length):
            continue
        if own.id in _UNLIMITED or (own.id in _LIMITED and (own.length or 0) > target.length):
            yield (
                f"the destination's column {written.name} is {target}, "
                f"which is too short for {written.column.name}, {own}"
            )


def _schema_types(write: Write, database: tsql.Database | None) -> Mapping[str, SsisType]:
    dataset = write.dataset
    if not (database and isinstance(dataset, DatabaseDataset) and dataset.connection):
        return {}
    if not 0 < len(dataset.table) < 4:
        return {}
    name = tsql.ObjectName.of(dataset.table, database_name(dataset.connection))
    table = table_types(database.session().columns(name))
    return table.columns if table else {}
