"""The embedded database, in memory."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ... import limits, tsql
from ...dialects import DIALECTS
from ...dtypes import SsisType
from ...dtypes.times import to_ordinary
from ...dtypes.types import T
from ...errors import SqlError
from .base import Backend, SampleRelation, SqlFailure, python_rows

# SSIS's own choices would round these values, or refuse some.
_TYPES = {T.DBTIMESTAMP: "datetime2(3)", T.DATE: "datetime2", T.FILETIME: "datetime2"}


class Embedded(Backend):
    dialect = DIALECTS["tsql"]
    most_queries = 120
    caveat = "the T-SQL ran on the embedded database, which is not SQL Server"

    def __init__(self) -> None:
        self._database = tsql.Database()
        self._session = self._database.session()

    def __exit__(self, *exception: object) -> None:
        self._database.close()

    def load(self, relations: Mapping[str, SampleRelation]) -> None:
        for name, relation in relations.items():
            table = self.dialect.quote(name)
            self._session.run(f"DROP TABLE IF EXISTS {table}")
            fields = [tsql.Field(column, _type(of)) for column, of in relation.types.items()]
            self._session.create_table(table, fields)
            self._session.load(table, relation.as_table({}))

    def query(self, select: str) -> list[tuple[Any, ...]]:
        try:
            with self._database.deadline(limits.MAX_SQL_SECONDS):
                table = self._database.query(select)
        except SqlError as error:
            raise SqlFailure(error.message) from None
        return python_rows(pa.table(list(map(to_ordinary, table.columns)), table.column_names))


def _type(of: SsisType) -> tsql.SqlType:
    if of.id in _TYPES:
        return tsql.SqlType.parse(_TYPES[of.id])
    if of.code_page not in (None, 1252):  # the only one that its varchar holds
        return tsql.SqlType.parse("nvarchar(max)")
    return tsql.SqlType.from_ssis(of)
