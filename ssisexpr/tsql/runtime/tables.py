"""Making tables, by CREATE TABLE and SELECT INTO, and emptying and dropping them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...errors import SqlError, UnsupportedError, show
from .. import types
from ..binder import expressions
from ..binder.casts import as_text, convert
from ..binder.constraints import children
from ..binder.context import BoundRelation, database_collation, resolve_type
from ..binder.queries import result_type
from ..binder.tables import stored_scope
from ..physical import cast, from_units
from ..problems import unsupported
from ..schema import Column, Namespace, ObjectName, Rule, Table, Use, fold, type_key
from ..storage.store import Counter
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.texts import name_in, parse_expression
from ..types import Coercibility, Family, SqlType
from . import constraints, dependencies, variables, writing
from .frame import Frame
from .period_definitions import with_period
from .trigger_definitions import triggers_on

MAX_COLUMNS = 1024  # SQL Server's own limit


def require_countable(name: str, of: SqlType, nullable: bool = False) -> None:
    if nullable or of.scale or of.family not in (Family.INTEGER, Family.DECIMAL):
        raise SqlError(2749, f"The identity column {show(name)} must be an integer and NOT NULL.")


def column_type(of: SqlType) -> SqlType:
    return replace(of, binding=Coercibility.COLUMN) if of.family is Family.TEXT else of


def new_name(frame: Frame, parts: tree.Name) -> ObjectName:
    """The full name for a new object, in a schema that exists."""
    if parts[-1].startswith("@"):
        raise SqlError(102, f"Incorrect syntax near {show(parts[-1])}.", severity=15)
    if parts[-1].startswith("#"):
        return frame.temporary_name(parts[-1])
    name = ObjectName.of(parts, frame.home.database)
    if name.key[:2] not in frame.definitions and frame.session.on_missing:
        frame.session.on_missing(name._replace(name=""), Use.CREATE)
    schema = frame.definitions.get(name.key[:2])
    if not isinstance(schema, Namespace):
        raise SqlError(2760, f"The database or schema {name._replace(name='')} does not exist.")
    return schema.name._replace(name=name.name)


def require_unused(frame: Frame, name: ObjectName) -> None:
    is_shared = name.key[0] != "tempdb"
    if name.key in frame.definitions or (
        is_shared and constraints.taken_name(frame, name, name.key[-1:])
    ):
        raise SqlError(2714, f"There is already an object named {show(name.name)} in the database.")


def new_table(frame: Frame, parts: tree.Name, columns: tuple[Column, ...]) -> Table:
    name = new_name(frame, parts)
    require_unused(frame, name)
    table = Table(frame.store.new_id(), name, (), temporary=name.key[0] == "tempdb")
    return with_columns(table, columns)


def with_columns(table: Table, added: Sequence[Column]) -> Table:
    table = replace(table, columns=(*table.columns, *added))
    if len({fold(column.name) for column in table.columns}) < len(table.columns):
        raise SqlError(2705, f"Column names in {table.label} must be unique.")
    if len(table.columns) > MAX_COLUMNS:
        raise SqlError(1702, f"{table.label} has more than {MAX_COLUMNS} columns.")
    if sum(bool(column.identity) for column in table.columns) > 1:
        raise SqlError(2744, f"Multiple identity columns are specified for {table.label}.")
    if sum(column.type.name == "timestamp" for column in table.stored_columns) > 1:
        raise SqlError(2738, f"{table.label} can have only one rowversion column.")
    return table


def make(frame: Frame, table: Table, rows: str = "") -> None:
    frame.require_writable(table.temporary)
    if not table.stored_columns:
        raise SqlError(1753, f"{table.label} has no column that is stored.")
    if not table.temporary and not table.assumed:
        frame.note_use(table.name, Use.CREATE)
    with frame.store.atomic():
        frame.store.create(table, frame.session.journal, rows)
    if table.temporary and table.name.name.startswith("#"):
        frame.session.temporaries.append(table.name.key)
    if rows:
        frame.session.server.note_change(table)


def column(
    frame: Frame, table: Table, spec: ddl.ColumnSpec, id_: int, is_key: bool = False
) -> Column:
    """A column that is not computed."""
    assert spec.type
    of, nullable = resolve_type(frame, frame.home, spec.type)
    if isinstance(of, ddl.TableSpec):
        raise SqlError(350, f"The column {show(spec.name)} cannot be of a table type.")
    if of.family is Family.TEXT:
        default = database_collation(frame, frame.home.database)
        own = (
            default if table.name.name[0] == "@" else database_collation(frame, table.name.database)
        )
        of = replace(of, collation=expressions.named_collation(spec.collation or own, default))
    if spec.identity:
        require_countable(spec.name, of, bool(spec.nullable))
    if spec.nullable is not None:
        nullable = spec.nullable
    elif spec.identity or spec.generated or is_key or of.name == "timestamp":
        nullable = False
    is_trimmed = of.name == "varchar" or (of.name == "char" and nullable)
    trims = frame.options["ANSI_PADDING"] == "OFF" and is_trimmed and of.length != types.MAX
    alias = type_key(ObjectName.of(spec.type.name, frame.home.database))
    made = Column(id_, spec.name, column_type(of), nullable, spec.identity, trims=trims)
    return replace(made, hidden=spec.hidden, user_type=alias if alias in frame.definitions else ())


def with_spec(frame: Frame, table: Table, spec: ddl.TableSpec) -> Table:
    """`table` with the columns and constraints of `spec` added."""
    keys = {
        fold(n) for each in spec.constraints if each.rule is Rule.PRIMARY_KEY for n in each.columns
    }
    first = max((each.id for each in table.columns), default=0) + 1
    numbered = list(enumerate(spec.columns, first))
    added = [column(frame, table, c, id_, fold(c.name) in keys) for id_, c in numbered if c.type]
    stored = with_columns(table, added)
    added += [_computed(frame, stored, each, id_) for id_, each in numbered if each.computed]
    is_new = not table.columns
    table = with_period(with_columns(table, sorted(added, key=lambda c: c.id)), spec, is_new)
    return constraints.with_constraints(frame, table, spec.constraints)


def _computed(frame: Frame, table: Table, spec: ddl.ColumnSpec, id_: int) -> Column:
    """One whose formula we cannot run is refused when it is read."""
    try:
        value = expressions.value(
            parse_expression(spec.computed), stored_scope(frame.context(), table)
        )
        of, nullable = column_type(result_type(value)), value.nullable
    except UnsupportedError:
        of, nullable = SqlType("sql_variant"), True
    return Column(
        id_, spec.name, of, nullable and spec.nullable is not False, computed=spec.computed
    )


def create_table(frame: Frame, statement: s.Statement, node: ddl.CreateTable) -> None:
    create(frame, node.name, node.spec)


def create(frame: Frame, name: tree.Name, spec: ddl.TableSpec) -> None:
    table = with_spec(frame, new_table(frame, name, ()), spec)
    with frame.store.atomic():
        make(frame, table)
        constraints.require_held(frame, table, table.constraints)


def _require_unreferenced(frame: Frame, table: Table, number: int, verb: str) -> None:
    for child, key in children(frame, table):
        if child.id != table.id:
            message = f"Cannot {verb} {table.label}: the FOREIGN KEY {show(key.name)} refers to it."
            raise SqlError(number, message)


def _require_unversioned(table: Table, number: int, verb: str) -> None:
    if table.history or table.is_history:
        raise SqlError(number, f"Cannot {verb} {table.label} while SYSTEM_VERSIONING is ON.")


def drop(frame: Frame, table: Table, with_database: bool = False) -> None:
    """A database drops its triggers itself."""
    if not with_database:
        _require_unversioned(table, 13552, "drop")
        _require_unreferenced(frame, table, 3726, "drop")
        dependencies.require_unbound(frame, table, "drop")
    store, session = frame.store, frame.session
    with store.atomic():
        for trigger in () if with_database else triggers_on(frame, table):
            store.define(trigger.name.key, None, session.journal)
        store.drop(table, session.journal)
    if session.identity_insert == table.id:
        session.identity_insert = None


def drop_temporaries(frame: Frame) -> None:
    """Drops what the frame's level made, whatever becomes of the transaction."""
    level, kept = frame.temporary_name("#").key[1], []
    for key in dict.fromkeys(frame.session.temporaries):
        is_own = key[1] == level or (key[1] == "dbo" and not frame.depth)
        if not is_own:
            kept.append(key)
        elif isinstance(table := frame.definitions.get(key), Table):
            frame.store.discard(table)
    frame.session.temporaries = kept


def truncate(frame: Frame, statement: s.Statement, node: s.Truncate) -> None:
    table, journal = frame.table(node.table, Use.EMPTY), frame.session.journal
    frame.require_writable(table.temporary)
    _require_unversioned(table, 13545, "truncate")
    _require_unreferenced(frame, table, 4712, "truncate")
    with frame.store.atomic():
        frame.store.create(writing.emptied(table), journal)
        frame.store.note_emptied(table.name.key, journal)
        if table.id in frame.store.counters:
            frame.store.set_counter(table, None, journal)
    frame.session.server.note_change(table)


def _counting_table(frame: Frame, name: tree.Name) -> Table | None:
    """A table with an IDENTITY, or None for an assumed one, whose IDENTITY we do not know."""
    table = frame.table(name, Use.ALTER)
    if not table.identity and not table.assumed:
        raise SqlError(8106, f"The table {table.label} does not have the identity property.")
    return table if table.identity else None


def set_identity_insert(frame: Frame, statement: s.Statement, node: s.IdentityInsert) -> None:
    session, table = frame.session, _counting_table(frame, node.table)
    if table and node.on:
        if session.identity_insert not in (None, table.id):
            raise SqlError(8107, "IDENTITY_INSERT is already ON for another table.")
        session.identity_insert = table.id
    elif table and session.identity_insert == table.id:
        session.identity_insert = None


def reseed(frame: Frame, statement: s.Statement, node: s.Reseed) -> None:
    """A table that has had no row since it was made or truncated starts at the value itself."""
    name, value = variables.evaluate(
        frame,
        statement,
        lambda scope: [
            as_text(expressions.value(node.table, scope)),
            convert(expressions.value(node.value or tree.NULL, scope), types.decimal(38, 0)),
        ],
    )
    parts = name_in(from_units(name.value or ""))
    if parts is None or (node.value and value.value is None):
        raise unsupported("DBCC CHECKIDENT with these arguments")
    if table := _counting_table(frame, parts):
        frame.require_writable(table.temporary)
        with frame.store.atomic():
            if node.value:
                counter = Counter(int(value.value), frame.counter(table).is_used)
                frame.store.set_counter(table, counter, frame.session.journal)
            else:
                writing.follow_identity(frame, table, "true")


Numbering = dict[str, tuple[int, ...]]  # the seed and step of IDENTITY(), by its column's name


def without_identity(query: tree.Query) -> tuple[tree.Query, Numbering]:
    """`query` with a NULL of the same type in place of `IDENTITY(type, seed, step)`."""
    select, numbering = query.body, {}
    if not isinstance(select, tree.Select) or not select.into:
        return query, {}
    items = []
    for item in select.items:
        match item.value:
            case tree.Call(_, (of, *counting)) as call if call.built_in_name == "IDENTITY":
                numbering[item.alias or ""] = _seed_and_step(counting)
                item = replace(item, value=of)
        items.append(item)
    return replace(query, body=replace(select, items=tuple(items))), numbering


def _seed_and_step(written: list[tree.Node]) -> tuple[int, ...]:
    numbers = tuple(map(_whole, written)) or (1, 1)
    if len(numbers) != 2 or not numbers[1]:
        raise SqlError(2753, "IDENTITY takes a seed, and an increment that is not zero.")
    return numbers


def _whole(node: tree.Node) -> int:
    match node:
        case tree.Constant("integer", digits) if len(digits) < 19:
            return int(digits)
        case tree.Unary("-", operand):
            return -_whole(operand)
    raise unsupported("a seed or an increment that is not an integer constant")


def make_table(frame: Frame, name: tree.Name, relation: BoundRelation, numbering: Numbering) -> int:
    """The new table keeps types, NULLs and an IDENTITY that is selected once, but no constraint."""
    identities = [v for _, v in relation.columns if v.column and v.column.identity]
    if len(numbering) + (len(identities) == 1) > 1:
        raise SqlError(8108, "SELECT INTO cannot give its table a second identity column.")
    columns, listed = [], []
    for at, (field, (_, value)) in enumerate(
        zip(writing.fields_of(relation), relation.columns, strict=True), 1
    ):
        if not field.name:
            raise SqlError(1038, "Each column of a SELECT INTO needs a name.", severity=15)
        identity = value.column.identity if value.column and len(identities) == 1 else ()
        sql = f"q.{value.sql}"
        if field.name in numbering:
            require_countable(field.name, field.type)
            identity = seed, step = numbering[field.name]
            sql = f"({seed} + {step} * (row_number() OVER () - 1))"
        nullable = field.nullable and not identity
        column = Column(at, field.name, column_type(field.type), nullable, identity)
        columns.append(column)
        listed.append(f"{cast(sql, column.type)} AS {column.storage}")
    table = new_table(frame, name, tuple(columns))
    with frame.store.atomic():
        rows = f"SELECT {', '.join(listed)} FROM ({relation.sql}) q"
        make(frame, table, frame.filled(rows))
        if table.identity:
            last = writing.follow_identity(frame, table, "true")
            frame.session.identity = frame.scope_identity = last
        return frame.store.engine.run(f"SELECT count(*) FROM {table.storage}")
