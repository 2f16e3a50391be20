"""From a typed tree to SQL, in one pass."""

import datetime as dt
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

from .. import limits
from ..catalogue import BINARY_OPERATORS, FUNCTIONS
from ..checker.tree import Node, post_order
from ..dtypes.locales import EN_US, Locale
from ..dtypes.types import FLOATS, T
from ..errors import LimitError, UnsupportedError, excerpt
from ..faults import Fault
from . import arithmetic, calls, casts, catching, constants, logic, macros, moments, nulls, texts
from .dialect import TEXTS, Dialect
from .fragments import Fragment, Level, unknown
from .literals import literal
from .templates import fill
from .writer import Assumption, Catch, Writer

Rule = Callable[[Writer, Node, list[Fragment]], Fragment]

# These take conditions as they come, and work out for themselves when they are NULL.
_LAZY_RULES: dict[str, Rule] = {
    "and": logic.connective,
    "or": logic.connective,
    "not": logic.negation,
    "compare": logic.compare,
    "case": logic.conditional,
    "ISNULL": logic.is_null,
    "REPLACENULL": logic.replace_null,
}
# These are NULL just when an argument is.
_STRICT_RULES: dict[str, Rule] = {
    "cast": casts.cast,
    "concat": texts.concat,
    "negate": arithmetic.negate,
    "bit_not": arithmetic.bit_not,
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "modulo"), arithmetic.binary),
    **dict.fromkeys(("bit_and", "bit_or", "bit_xor"), arithmetic.bitwise),
    **dict.fromkeys(("GETDATE", "GETUTCDATE"), moments.clock),
    **dict.fromkeys(("DATEPART", "YEAR", "MONTH", "DAY"), moments.date_part),
    "DATEADD": moments.date_add,
    "DATEDIFF": moments.date_diff,
}
_SYMBOLS = {operator.op: symbol for symbol, operator in BINARY_OPERATORS.items()}
_TSQL_CASES = re.compile(r"'[^']*'|\[(?:[^\]]|\]\])*\]|\b(CASE|END)\b")
_TSQL_CASE_DEPTH = 10
# Such columns are money and datetime there, which compute and print in ways of their own.
_TSQL_OWN_TYPES = {T.CY: "DECIMAL(19,4)", T.DBTIMESTAMP: "DATETIME2(3)"}
_FAULTS = {fault.code: fault for fault in Fault}
_PLAINEST = 30  # the most characters that a form adds to its arguments without becoming a macro
_IN_STEPS = "compute parts of the expression as columns of their own"


class Translation(str):
    """A `str` of SQL, with what the SQL assumes.

    `assumptions` lists the conditions on the data under which it gives SSIS's values. `parameters`
    maps each variable that became a parameter to its marker: `$Limit` in DuckDB, `$1` in
    PostgreSQL, `:Limit` in Spark and `@Limit` in T-SQL.
    """

    assumptions: list[str]
    parameters: dict[str, str]

    def __new__(
        cls, sql: str, assumptions: Iterable[str] = (), parameters: Mapping[str, str] | None = None
    ) -> Self:
        self = super().__new__(cls, sql)
        self.assumptions, self.parameters = list(map(str, assumptions)), dict(parameters or {})
        return self

    @property
    def remarks(self) -> list[str]:
        """The assumptions and the parameters as sentences, which the command prints as notes."""
        markers = (f"{marker} is @[{name}]" for name, marker in self.parameters.items())
        return [*self.assumptions, *markers]


class CheckedExpression(NamedTuple):
    """An expression as a translation needs it. `fold` gives the value of a constant part."""

    text: str
    tree: Node
    fold: constants.Fold
    locale: Locale | None = EN_US
    now: dt.datetime | None = None
    variables: Collection[str] = ()

    @property
    def settled(self) -> set[str]:
        """The variables that gave only a length, a date part or the like, as it was compiled."""
        return set(self.variables) - {n.name for n in post_order(self.tree) if n.op == "variable"}


def to_sql(
    source: CheckedExpression, dialect: Dialect, *, guarded: bool, parameters: bool
) -> Translation:
    writer = Writer(dialect, source.locale or EN_US, source.now, guarded=guarded)
    part = writer.as_value(write(source, writer, parameters=parameters))
    return Translation(part.text, writer.assumptions, writer.parameters)


def write(source: CheckedExpression, writer: Writer, *, parameters: bool = False) -> Fragment:
    """The SQL of an expression. What it assumes, and whether it can fail, is left in `writer`."""
    _check_depth(source.tree)
    if parameters and source.settled:
        writer.refuse(
            f"a parameter for @[{min(source.settled)}], "
            "whose value determines a type or a date part,"
        )
    tree = constants.folded(
        source.tree, source.fold, keeps_variables=parameters, has_clock=source.now is not None
    )
    done: list[Fragment] = []
    caught: list[list[Catch]] = []  # for each that is done
    wide_text: Node | None = None
    length = 0  # of all that is done
    for node in post_order(tree):
        first = len(done) - len(node.args)
        with _marking(source, node):
            part = _part(writer, node, done[first:])
        if writer.catches:
            before = catching.gathered(writer, node, done[first:], caught[first:])
            caught[first:] = [before + writer.own_catches(done[first:])]
        if writer.macros:
            part = _as_macro(writer, node, part, done[first:])
        length += len(part.text) - sum(len(arg.text) for arg in done[first:])
        if length > limits.MAX_SQL_CHARACTERS:
            message = f"the SQL would be longer than {limits.MAX_SQL_CHARACTERS:,} characters"
            raise LimitError(message, code="sql-too-long", hint=_IN_STEPS)
        if isinstance(part.constant, str):
            writer.characters.update(part.constant)
            wide_text = node if max(part.constant, default="") > "\uffff" else wide_text
        elif node.type.id in TEXTS and _brings_text(node):
            writer.code_pages.add(node.type.code_page)
        done[first:] = [part]
    if wide_text and Assumption.UNITS in writer.assumptions:
        with _marking(source, wide_text):
            writer.refuse("counting in text with a character past U+FFFF")
    if writer.dialect.is_tsql and _case_depth(writer.as_value(done[0]).text) > _TSQL_CASE_DEPTH:
        with _marking(source, tree):
            writer.refuse(f"an expression that needs over {_TSQL_CASE_DEPTH} levels of CASE")
    writer.caught = caught[0] if caught else []
    return done[0]


def _brings_text(node: Node) -> bool:
    """Whether a part's text can have characters that its arguments lack, other than ASCII."""
    if node.op == "cast":
        return node.args[0].type.id is T.DATE
    return node.op in ("column", "variable", "UPPER", "LOWER")


def _check_depth(root: Node) -> None:
    depths: list[int] = []
    for node in post_order(root):
        first = len(depths) - len(node.args)
        depths[first:] = [max(depths[first:], default=0) + (not node.implicit)]
        if depths[-1] > limits.MAX_SQL_DEPTH:
            message = f"the SQL would nest more than {limits.MAX_SQL_DEPTH} operations"
            raise LimitError(message, code="sql-too-deep", hint=_IN_STEPS)


def _case_depth(sql: str) -> int:
    depth = deepest = 0
    for word in _TSQL_CASES.findall(sql):
        depth += (word == "CASE") - (word == "END")
        deepest = max(deepest, depth)
    return deepest


@contextmanager
def _marking(source: CheckedExpression, node: Node) -> Iterator[None]:
    """Shows in a refusal the part that it is about."""
    try:
        yield
    except UnsupportedError as error:
        marked = excerpt(source.text, node.span) if source.text else []
        raise error.amended(message="\n".join([error.message, *marked])) from None


def _part(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    writer.begin(_SYMBOLS.get(node.op, node.op))
    if not node.args and node.op not in FUNCTIONS:
        return _leaf(writer, node).but(raises=writer.raises)
    if rule := _LAZY_RULES.get(node.op):
        part = rule(writer, node, args)
    else:
        if node.op != "cast":
            args = [writer.as_value(arg) for arg in args]
        if rule := _STRICT_RULES.get(node.op):
            part = rule(writer, node, args).but(nulls=nulls.strict([arg.nulls for arg in args]))
        else:
            part = calls.call(writer, node, args)
        part = writer.evaluating(writer.with_guards(part.but(type=node.type), args), args)
    return part.but(type=node.type, raises=writer.raises or any(arg.raises for arg in args))


def _as_macro(writer: Writer, node: Node, part: Fragment, args: list[Fragment]) -> Fragment:
    """A call in place of an awkward form. The macro is the same part, with holes as arguments."""
    assert writer.macros
    is_operation = node.op in FUNCTIONS or (node.op in _STRICT_RULES and node.op != "concat")
    added = len(part.text) - sum(len(arg.text) for arg in args)
    is_awkward = added > _PLAINEST or node.op in ("UPPER", "LOWER")
    if not is_operation or node.op in _LAZY_RULES or not is_awkward:
        return part
    given = dict(zip(macros.parameters_of(node), map(writer.as_value, args), strict=True))
    holes = [
        arg.but(text=macros.hole(name), level=Level.ATOM, loose=None, opposite=None)
        for name, arg in given.items()
    ]
    place, writer.place = writer.place, writer.place and macros.hole(macros.PLACE)
    body = _part(writer, node, holes)
    writer.place = place
    if body.level > Level.COMPARISON:  # a condition keeps its level, by which T-SQL knows it
        body = Fragment(body.bound_at(Level.ATOM))
    arguments = {name: arg.bound_at(Level.ATOM) for name, arg in given.items()}
    name, about = macros.name_of(node, body.text), macros.about(node)
    text = writer.macros.invoke(name, about, body.text, arguments | {macros.PLACE: place})
    return part.but(text=text, level=body.level, loose=None, opposite=None)


def _leaf(writer: Writer, node: Node) -> Fragment:
    of = node.type
    if node.op == "literal":
        return literal(writer, node.value, of)
    if node.op == constants.FAILURE:
        writer.catch(fill("1 = 1"), _FAULTS.get(node.name), of)
        return writer.failure(f"SSIS fails: {node.value}", of).of(of)
    if node.op == constants.INEXACT:
        writer.refuse(node.value)
    writer.type_name(of)
    if node.op == "column" and node.name in writer.known:
        writer.raises = writer.known[node.name].raises
        return writer.known[node.name]
    if of.scale == 7 and of.id not in (T.NUMERIC, T.DECIMAL):
        writer.assume(Assumption.DIGITS)
    if node.op == "variable":
        part = writer.cast(writer.parameter(node.name), of).of(of)
        return part.but(finite=of.id not in FLOATS)
    column = unknown(writer.column(node.name).text, of, node.name)
    if writer.dialect.is_tsql and of.id in _TSQL_OWN_TYPES:
        plain = fill("CAST({} AS {})", column, _TSQL_OWN_TYPES[of.id])
        return column.but(text=plain.text, loose=column if of.id is T.CY else None)
    return column
