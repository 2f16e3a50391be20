"""The user's Spark session, or a local one. Importing this module loads PySpark."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, SparkSession
from pyspark.sql.types import StructField, StructType

from ...dialects import DIALECTS
from ...dtypes.types import T
from ...errors import InputError
from ...frames.spark import spark_type
from .base import NUMBER, TABLE, Backend, SampleRelation, SqlFailure, python_rows, unboxed

_ARROW_TYPES = {
    T.UI1: pa.int16(),
    T.UI2: pa.int32(),
    T.UI4: pa.int64(),
    T.UI8: pa.decimal128(20, 0),
    T.TEXT: pa.string(),
    T.NTEXT: pa.string(),
    T.IMAGE: pa.binary(),
}
_LOCAL = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
}
_SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.runSQLOnFiles": "false"}


class Spark(Backend):
    dialect = DIALECTS["spark"]
    most_queries = 60

    def __init__(self, session: SparkSession | None) -> None:
        self._undo = ExitStack()
        if (session := session or SparkSession.getActiveSession()) is None:
            session = SparkSession.builder.master("local[1]").config(map=_LOCAL).getOrCreate()
            session.sparkContext.setLogLevel("OFF")
            self._undo.callback(session.stop)
        self._session = session
        for name, value in _SETTINGS.items():
            self._undo.callback(session.conf.set, name, session.conf.get(name))
            session.conf.set(name, value)
        self._views = self._undo.enter_context(ExitStack())

    def __exit__(self, *exception: object) -> None:
        self._undo.close()

    def load(self, relations: Mapping[str, SampleRelation]) -> None:
        self._views.close()
        for name, relation in relations.items():
            table = relation.as_table(_ARROW_TYPES)
            fields = [StructField(f.name, spark_type(f.type, f.name)) for f in table.schema]
            rows = self._session.createDataFrame(table, StructType(fields))
            try:
                rows.createTempView(self.dialect.quote(name))
            except PySparkException as error:  # such as a view of the user's with that name
                message = f"cannot make a view of the rows: {SqlFailure(str(error))}"
                raise InputError(message, code="database") from None
            self._views.callback(self._session.catalog.dropTempView, name)

    def query(self, select: str) -> list[tuple[Any, ...]]:
        try:
            table = self._session.sql(select).toArrow()
        except PySparkException as error:
            raise SqlFailure(str(error)) from None
        return python_rows(table)

    def all_outcomes(self, sql: str) -> list[Any] | None:
        """Spark SQL has no word for the expression that its try_ functions are made of."""
        with suppress(PySparkException, AttributeError, TypeError):  # Spark Connect has no JVM
            package = self._session._jvm.org.apache.spark.sql
            parser = self._session._jsparkSession.sessionState().sqlParser()
            tried = package.catalyst.expressions.TryEval(
                parser.parseExpression(f"ARRAY(\n{sql}\n)")
            )
            column = Column(package.classic.ExpressionUtils.column(tried)).alias("value")
            boxes = (
                self._session.table(TABLE).select(NUMBER, column).toArrow().sort_by(NUMBER)["value"]
            )
            return unboxed(boxes)
        return None
