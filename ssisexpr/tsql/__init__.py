"""An embedded database that speaks T-SQL, and gives SQL Server's answer or refuses.

Each layer imports only from those before it:

    types, schema, physical       T-SQL's types and definitions, and how DuckDB holds values
    external, bulk                files and mail, and the batches of a bulk load
    syntax/                       text to trees
    functions/                    what T-SQL does to single values, in Python
    evaluator/                    small queries of the printed SQL, run in Python
    binder/                       trees to typed SQL for DuckDB
    storage/                      the locked engine, the file, transactions and Arrow
    runtime/                      running statements
    inspection/                   what statements would do, found without running them
    deployment/                   a schema's scripts, in an order that works and on every night
    session, database             what callers use
"""

from typing import TYPE_CHECKING

from ..lazy import lazy_names
from .schema import Field as Field
from .schema import ObjectName as ObjectName
from .schema import Use as Use
from .types import SqlType as SqlType

if TYPE_CHECKING:
    from .database import Database as Database
    from .database import fields_for as fields_for
    from .inspection.findings import Inspection as Inspection
    from .inspection.findings import Load as Load
    from .inspection.preview import Preview as Preview
    from .inspection.statements import inspect as inspect
    from .runtime.calls import Parameter as Parameter
    from .scripts import read_script as read_script
    from .session import Session as Session
    from .session import Transaction as Transaction
    from .syntax.texts import parse_name as parse_name

# These load on first use, since a data flow on files needs none of them.
_HOMES = {
    "Database": "database",
    "fields_for": "database",
    "Inspection": "inspection.findings",
    "Load": "inspection.findings",
    "Preview": "inspection.preview",
    "inspect": "inspection.statements",
    "Parameter": "runtime.calls",
    "read_script": "scripts",
    "Session": "session",
    "Transaction": "session",
    "parse_name": "syntax.texts",
}
__getattr__ = lazy_names(__name__, _HOMES)
