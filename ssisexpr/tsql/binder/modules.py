"""Common tables, views and the user's functions, which are written out where they are used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import count

from ... import limits
from ...errors import Error, SqlError, UnsupportedError, show
from ...sqltext import tokens
from ..functions import callbacks
from ..physical import failure, is_random
from ..problems import unsupported, within
from ..schema import Module, Use, fold
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.definitions import TableSpec
from ..syntax.options import QUOTED_TEXT
from ..syntax.texts import parse_routine
from ..types import SqlType
from . import expressions
from .callbacks import arguments_of, check_body
from .casts import convert
from .context import BindScope, BoundRelation, Context, Named, Purpose
from .tables import scan
from .values import NULL, TypedSql

# A function that is written out as one expression has only these, beside its assignments.
_STEPS = (s.Return, s.Nothing, s.Block, s.If)
_MOST_STEPS = 500
_LONGEST_VALUE = 50_000  # characters of SQL


def renamed(relation: BoundRelation, names: Sequence[str], owner: str) -> BoundRelation:
    """`relation` with the column list of `owner`. Each column must end with a name of its own."""
    if names and len(names) != len(relation.columns):
        number = 8158 if len(names) < len(relation.columns) else 8159
        raise SqlError(
            number, f"{show(owner)} has a different number of columns from its column list."
        )
    names = names or [name for name, _ in relation.columns]
    if "" in names:
        at = names.index("") + 1
        raise SqlError(8155, f"No column name was specified for column {at} of {show(owner)}.")
    if len(set(map(fold, names))) < len(names):
        raise SqlError(8156, f"A column was specified multiple times for {show(owner)}.")
    pairs = zip(names, relation.columns, strict=True)
    return replace(relation, columns=tuple(Named(name, each.value) for name, each in pairs))


def with_common_tables(context: Context, data: s.Data) -> Context:
    for table in data.common_tables:
        known = {**context.common_tables, fold(table.name): _common_table(context, table, data)}
        context = replace(context, common_tables=known)
    return context


def _common_table(
    context: Context, table: tree.CommonTable, data: s.Data
) -> Callable[[Purpose], BoundRelation]:
    def relation(purpose: Purpose) -> BoundRelation:
        if _refers_to(table.query, table.name):
            return _recursive(context, table, data.max_recursion)
        return renamed(
            context.query(table.query, BindScope(context), purpose), table.columns, table.name
        )

    return cache(relation)


def _refers_to(query: tree.Query, name: str) -> bool:
    sources = (each for each in tree.walk(query) if isinstance(each, tree.TableSource))
    return any(len(each.name) == 1 and fold(each.name[0]) == fold(name) for each in sources)


def _recursive(context: Context, table: tree.CommonTable, most: int) -> BoundRelation:
    body = table.query.body
    if not isinstance(body, tree.SetOperation) or body.operator != "UNION ALL":
        raise SqlError(252, f"The recursive table {show(table.name)} has no top-level UNION ALL.")
    steps = [each for each in body.operands if _refers_to(each, table.name)]
    anchors = body.operands[: -len(steps)]
    if not anchors or any(_refers_to(each, table.name) for each in anchors):
        raise SqlError(246, f"The recursive table {show(table.name)} has no anchor before it.")
    first = tree.Query(tree.SetOperation("UNION ALL", anchors)) if anchors[1:] else anchors[0]
    anchor = renamed(context.query(first, BindScope(context)), table.columns, table.name)
    columns = tuple(Named(name, TypedSql(each.sql, each.type)) for name, each in anchor.columns)
    listed, name = ", ".join(each.sql for _, each in columns), f"w{context.alias()}"
    so_far = BoundRelation(f"SELECT * FROM {name}", columns, carries=True)
    known = {**context.common_tables, fold(table.name): lambda _: so_far}
    inner = BindScope(replace(context, common_tables=known))
    depth = "carried + 1"
    if most:
        exhausted = failure(530, f"The maximum recursion {most} has been exhausted.")
        depth = f"CASE WHEN carried >= {most} THEN {exhausted} ELSE {depth} END"
    printed = []
    for step in steps:
        relation = context.query(step, inner, Purpose(carries=True))
        if not relation.carries or any(isinstance(each, tree.Window) for each in tree.walk(step)):
            raise unsupported(f"the form of the recursive part of {show(table.name)}")
        if [str(each.type) for _, each in relation.columns] != [str(v.type) for _, v in columns]:
            message = (
                f"Types don't match between the anchor and the recursive part of {table.name}."
            )
            raise SqlError(240, message)
        printed.append(f"SELECT {listed}, {depth} FROM ({relation.sql})")
    start = f"SELECT {listed}, 0 AS carried FROM ({anchor.sql})"
    definition = f"{name} AS ({start} UNION ALL ({' UNION ALL '.join(printed)}))"
    return BoundRelation(f"WITH RECURSIVE {definition} SELECT {listed} FROM {name}", columns)


def _arguments(
    context: Context, module: Module, routine: s.Routine, given: Sequence[TypedSql | None]
) -> list[TypedSql]:
    """Each argument, or its parameter's default, in the parameter's type."""
    if len(given) != len(routine.parameters):
        number = 313 if len(given) < len(routine.parameters) else 8144
        raise SqlError(number, f"{module.name} takes {len(routine.parameters)} argument(s).")
    own, values = replace(context, home=module.name._replace(name=""), bound={}), []
    for parameter, value in zip(routine.parameters, given, strict=True):
        assert isinstance(parameter.type, tree.TypeName)
        if parameter.read_only != bool(value and value.sql.startswith("\0table ")):
            if value is None or value.is_null:
                raise unsupported("leaving out the table that a function takes")
            raise SqlError(206, f"Operand type clash in {parameter.name} of {module.name}.")
        value = value or expressions.value(parameter.default or tree.NULL, BindScope(own))
        values.append(value if parameter.read_only else _held(value, own.type_of(parameter.type)))
    return values


def _entered(
    context: Context, module: Module, routine: s.Routine, arguments: Sequence[TypedSql]
) -> Context:
    """The context of a module's body, in which its parameters stand for the arguments."""
    if context.depth >= limits.MAX_PROCEDURE_DEPTH:
        what = "Views and functions"
        raise SqlError(217, f"{what} are nested more than {limits.MAX_PROCEDURE_DEPTH} deep.")
    pairs = list(zip(routine.parameters, arguments, strict=True))
    return replace(
        context,
        home=module.name._replace(name=""),
        options={
            **context.options,
            "ANSI_NULLS": "OFF" if "ANSI_NULLS" in module.options else "ON",
        },
        common_tables={p.name: partial(_passed, context, v) for p, v in pairs if p.read_only},
        bound={parameter.name: value for parameter, value in pairs},
        depth=context.depth + 1,
        entered=context.entered | {module.id},
        system_time=context.system_time if module.kind == "VIEW" else None,
    )


def _passed(context: Context, argument: TypedSql, purpose: Purpose) -> BoundRelation:
    table = context.names.own_table((str(argument.written),))
    assert table
    return scan(context, table)


def _held(given: TypedSql, of: SqlType) -> TypedSql:
    """The value of a variable to which `given` is assigned."""
    return TypedSql(convert(given, of).sql, of)


def module_relation(
    context: Context, module: Module, given: Sequence[TypedSql | None], purpose: Purpose
) -> BoundRelation:
    """The rows of a view, or of a function that gives a table."""
    routine = _routine(module)
    if routine.returns:
        raise SqlError(208, f"Invalid object name {show(str(module.name))}.")
    arguments = _arguments(context, module, routine, given)
    try:
        if not isinstance(routine.body, s.Data):
            return _called_for_rows(context, module, routine, arguments)
        assert isinstance(routine.body.body, tree.Query)
        inner = with_common_tables(_entered(context, module, routine, arguments), routine.body)
        purpose = Purpose(carries=purpose.carries and not routine.has_check_option)
        relation = context.query(routine.body.body, BindScope(inner), purpose)
        return renamed(_as_made(relation, module), routine.columns, module.name.name)
    except Error as error:
        raise within(error, str(module.name)) from None


def refuse_quoted_text(module: Module) -> None:
    may_have_some = "QUOTED_IDENTIFIER" in module.options and '"' in module.text
    if may_have_some and any(each.kind == "quoted" for each in tokens.scan(module.text, "mssql")):
        raise unsupported(QUOTED_TEXT)


def _routine(module: Module) -> s.Routine:
    try:
        refuse_quoted_text(module)
        routine = parse_routine(module.kind, module.text)
        check_body(routine)
    except Error as error:
        raise within(error, str(module.name)) from None
    return routine


def _called_for_rows(
    context: Context, module: Module, routine: s.Routine, arguments: Sequence[TypedSql]
) -> BoundRelation:
    table = context.names.result_table(module)
    rows = callbacks.call_table(arguments_of(context, module, arguments))
    columns = list(enumerate(table.columns, 1))
    listed = ", ".join(f"{callbacks.received(f'r[{at}]', c.type)} AS c{at}" for at, c in columns)
    return BoundRelation(
        f"SELECT {listed} FROM (SELECT unnest({rows}) AS r)",
        tuple(Named(c.name, TypedSql(f"c{at}", c.type, c.nullable)) for at, c in columns),
    )


def _as_made(relation: BoundRelation, module: Module) -> BoundRelation:
    """A view does not gain the columns that its `*` has gained."""
    kept = relation.columns[: len(module.columns)]
    if [fold(name) for name, _ in kept] != [fold(name) for name in module.columns]:
        raise unsupported(
            "a view whose SELECT * now means different columns", "run sp_refreshview on it"
        )
    if len(kept) in (0, len(relation.columns)):
        return relation
    carried = ["carried"] if relation.carries else []
    listed = ", ".join([value.sql for _, value in kept] + carried)
    return replace(relation, sql=f"SELECT {listed} FROM ({relation.sql})", columns=kept)


def inline(call: tree.Call, given: list[TypedSql | None], scope: BindScope) -> TypedSql:
    """A call of a scalar function: one expression if it can be, and else a call for each row."""
    context = scope.context
    if fold(call.name[-1]) in ("value", "query", "exist", "nodes") or fold(call.name[-2]) == "sys":
        raise unsupported(f"the method or function {show(call.name[-1])}")
    module = None
    with suppress(SqlError):
        module = context.names.find(call.name, Use.CALL, context.home)
    if not isinstance(module, Module) or module.kind != "FUNCTION":
        raise SqlError(4121, f"Cannot find the function {show('.'.join(call.name))}.")
    routine = _routine(module)
    if isinstance(routine.body, s.Data) or routine.returns is None:
        raise SqlError(4121, f"{module.name} is not a scalar function.")
    arguments = _arguments(context, module, routine, given)
    of = replace(context, home=module.name).type_of(routine.returns)
    if module.id not in context.entered and _is_expression(routine, fold(module.name.name)):
        with suppress(SqlError, UnsupportedError, _TooLong):  # which only a call may meet
            inner = _entered(context, module, routine, arguments)
            declared = {d.name: _held(NULL, inner.type_of(_type(d))) for d in routine.body.declared}
            inner = replace(inner, bound={**inner.bound, **declared})
            written = _returned(routine.body.statements, inner, of, count())
            if not is_random(written.sql):  # which would be drawn too often, or too seldom
                return written
    sql = callbacks.call_scalar(arguments_of(context, module, arguments))
    return TypedSql(callbacks.received(sql, of), of)


class _TooLong(Exception):
    pass


def _type(declared: s.Declaration) -> tree.TypeName:
    assert isinstance(declared.type, tree.TypeName)
    return declared.type


@lru_cache(maxsize=1024)
def _is_expression(function: s.Routine, name: str) -> bool:
    """Whether it only assigns, branches and returns, and does not call itself."""
    assert isinstance(function.body, s.Batch)
    if function.skips_nulls or any(isinstance(d.type, TableSpec) for d in function.body.declared):
        return False
    for statement in s.all_statements(function.body.statements):
        if _assigned(action := statement.action) is None and not isinstance(action, _STEPS):
            return False
        for each in tree.walk(action):
            if isinstance(each, tree.Variable) and each.name.startswith("@@"):
                if each.name != "@@datefirst":
                    return False
            elif isinstance(each, tree.Call) and fold(each.name[-1]) == name:
                return False
    return True


def _assigned(action: tree.Node) -> tuple[tree.Item, ...] | None:
    match action:
        case s.Assign(items):
            return items
        case s.Data((), tree.Query(tree.Select(items)) as query):
            return items if query == tree.Query(tree.Select(items)) else None
    return None


def _returned(
    statements: s.Statements, context: Context, of: SqlType, steps: Iterator[int]
) -> TypedSql:
    """What `statements` return. The rest of them is written out after each branch of an IF."""
    if next(steps) > _MOST_STEPS:
        raise _TooLong
    action, rest, scope = statements[0].action, statements[1:], BindScope(context)
    match action:
        case s.Return(result):
            return _held(expressions.value(result or tree.NULL, scope), of)
        case s.Block(inner):
            return _returned((*inner, *rest), context, of, steps)
        case s.If(test, then, otherwise):
            chosen = expressions.condition(test, scope)
            first = _returned((then, *rest), context, of, steps)
            second = _returned((otherwise, *rest) if otherwise else rest, context, of, steps)
            return TypedSql(f"CASE WHEN {chosen} THEN {first.sql} ELSE {second.sql} END", of)
    for item in _assigned(action) or ():
        given = expressions.value(item.value, BindScope(context))
        if len(given.sql) > _LONGEST_VALUE:
            raise _TooLong
        held = _held(given, context.variable(item.variable).type)
        context = replace(context, bound={**context.bound, item.variable: held})
    return _returned(rest, context, of, steps)
