"""An embedded database that speaks T-SQL, and gives SQL Server's answer or refuses.

Each layer imports only from those before it:

    types, schema, physical       T-SQL's types and definitions, and how DuckDB holds values
    syntax/                       text to trees
    functions/                    what T-SQL does to single values, in Python
    binder/                       trees to typed SQL for DuckDB
    storage/                      the locked engine, the file, transactions and Arrow
    runtime/                      running statements
    inspection, session, database what callers use
"""

from .database import Database, fields_for
from .inspection import Inspection, inspect
from .runtime.calls import ManyOutcome, Outcome, Parameter
from .runtime.loading import Refusal
from .runtime.state import Result
from .schema import Field, ObjectName, Use
from .scripts import read_script
from .session import Session, Transaction
from .syntax.texts import parse_name
from .types import SqlType

__all__ = [
    "Database",
    "Field",
    "Inspection",
    "ManyOutcome",
    "ObjectName",
    "Outcome",
    "Parameter",
    "Refusal",
    "Result",
    "Session",
    "SqlType",
    "Transaction",
    "Use",
    "fields_for",
    "inspect",
    "parse_name",
    "read_script",
]
