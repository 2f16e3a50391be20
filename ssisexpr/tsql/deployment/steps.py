"""A script as the pieces that can run apart, each with the state in which its script left it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import NamedTuple

from ...dataclass import dataclass
from ...errors import Error
from ...sqltext.batches import RawBatch, cut_batches
from ...sqltext.statements import cut_statements, find
from ...sqltext.tokens import Tokens, word_at
from ..problems import deep_stack
from ..runtime import constant_rows, definitions
from ..runtime.planning import first_select
from ..runtime.procedures import does_nothing
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.options import FOLLOWED
from .contents import Contents, contents_of
from .dependence import Dependence
from .lenient_reader import LenientReader, Unavailable
from .sqlcmd import Script


class State(NamedTuple):
    database: str
    has_use: bool = False  # or else the database is the one that its script was given
    options: tuple[tuple[str, str], ...] = ()
    identity_insert: tree.Name = ()


class Source(NamedTuple):
    """What is kept of a statement's tokens."""

    digest: str
    contents: Contents
    follows: frozenset[s.Statement]  # see `Basis`


@dataclass(eq=False)
class Step:
    """A statement, a run of INSERTs, or a batch whose statements share variables."""

    script: Script
    line: int
    state: State
    batch: s.Batch | None = None  # None if it cannot be read
    error: Error | None = None
    contents: Contents = field(default_factory=Contents)
    sources: dict[s.Statement, Source] = field(default_factory=dict)
    is_pinned: bool = False  # it uses the session, so it keeps its place in its script

    @property
    def place(self) -> str:
        return self.script.place(self.line)


def read_steps(script: Script) -> list[Step]:
    """Nothing runs, and nothing is raised: a batch that cannot be read is a step with an error."""
    steps: list[Step] = []
    state, run = State(script.database, options=script.options), list[s.Statement]()
    dependence = Dependence()
    with deep_stack():
        try:
            for raw in cut_batches(script.text):
                found, state = _steps_of(script, raw, state, dependence)
                dependence.end_batch()
                for step in found:
                    if steps and _continues(steps[-1], step):
                        assert step.batch
                        run += step.batch.statements
                        steps[-1].sources |= step.sources
                    else:
                        _extend(steps, run)
                        steps.append(step)
        except Error as error:
            _extend(steps, run)
            steps.append(Step(script, getattr(error, "line", 1), state, error=error))
    _extend(steps, run)
    return steps


def _altered_module(step: Step) -> ddl.CreateModule | None:
    """Its statement, if that is an ALTER of a view, a procedure, a function or a trigger."""
    node = step.batch.statements[0].action if step.batch and step.batch.statements else None
    return node if isinstance(node, ddl.CreateModule) and node.verb == "ALTER" else None


def create_altered_modules(steps: Sequence[Step]) -> None:
    """Management Studio's "Modify" saves a module as ALTER. If nothing creates it, that does."""
    defined = {key for step in steps for key in step.contents.defines}
    for step in steps:
        if (node := _altered_module(step)) and defined.isdisjoint(step.contents.bodies):
            assert step.batch
            [old] = step.batch.statements
            new = replace(old, action=replace(node, verb="CREATE OR ALTER"))
            step.batch.statements, step.sources = (new,), {new: step.sources[old]}
            for contents in (step.contents, step.sources[new].contents):
                contents.defines, contents.alters = contents.alters, {}
            defined.update(step.contents.defines)


def _continues(first: Step, second: Step) -> bool:
    """INSERTs of constants into one table are far quicker together."""
    return (
        _inserts_constants(first)
        and _inserts_constants(second)
        and (first.state, first.contents.inserts) == (second.state, second.contents.inserts)
    )


def _inserts_constants(step: Step) -> bool:
    batch = step.batch
    if not batch or step.is_pinned or batch.declared or batch.repeats != 1:
        return False
    return len(batch.statements) == 1 and bool(constant_rows.shape_of(batch.statements[0]))


def _extend(steps: list[Step], run: list[s.Statement]) -> None:
    if run and (batch := steps[-1].batch):
        whole = s.Statement(s.Block((*batch.statements, *run)), steps[-1].line)
        batch.statements = (whole,)
        run.clear()


def is_definition(node: tree.Node) -> bool:
    return type(node) in definitions.ACTIONS or isinstance(node, Unavailable)


def _has_effect(statement: s.Statement) -> bool:
    node = statement.action
    if isinstance(node, s.Data) and isinstance(node.body, tree.Query):
        return bool((select := first_select(node.body)) and select.into)
    if isinstance(node, s.SetOptions):
        return "NOEXEC" in node.names
    idle = (s.Assign, s.Print, s.Block, s.If, s.While, s.Try, s.IdentityInsert, s.UseDatabase)
    return not (isinstance(node, idle) or does_nothing(statement))


def _after(state: State, node: tree.Node) -> State:
    match node:
        case s.UseDatabase(name):
            return state._replace(database=name, has_use=True)
        case s.SetOptions(names, value):
            options = dict(state.options) | {name: value for name in names if name != "NOEXEC"}
            return state._replace(
                options=tuple(o for o in options.items() if o[1] != FOLLOWED[o[0]])
            )
        case s.IdentityInsert(table, on):
            named = (state.database, "", *table) if len(table) == 1 else (state.database, *table)
            return state._replace(identity_insert=named[-3:] if on else ())
    return state


def _steps_of(
    script: Script, raw: RawBatch, state: State, dependence: Dependence
) -> tuple[list[Step], State]:
    reader = LenientReader(raw)
    try:
        batch = reader.batch()
    except Error as error:
        step = Step(script, raw.tokens[0].line, state, error=error)
        with suppress(Error):
            for tokens in cut_statements(raw.tokens[:-1]):
                if word_at(tokens, 0) == "USE" and len(tokens) > 1:
                    state = _after(state, s.UseDatabase(tokens[1].text))
                step.contents.add(contents_of(tokens, state.database))
        return [step], state
    ties = (s.Transact, s.Return, s.Label, s.DeclareCursor)
    is_whole = (
        batch.repeats != 1
        or bool(batch.declared or batch.undeclared)
        or any(isinstance(each.action, ties) for each in s.all_statements(batch.statements))
        or (len(batch.statements) > 1 and any(t.word.startswith("@@") for t in raw.tokens))
    )
    steps = []
    for statements in [batch.statements] if is_whole else [(each,) for each in batch.statements]:
        if not statements:
            continue
        step = Step(script, statements[0].line, state, replace(batch, statements=statements))
        for each in s.all_statements(statements):
            _describe(step, each, reader.spans.get(each, ()), state.database, dependence)
            state = _after(state, each.action)
        if any(map(_has_effect, s.all_statements(statements))):
            steps.append(step)
    return steps, state


def _describe(
    step: Step, statement: s.Statement, tokens: Tokens, database: str, dependence: Dependence
) -> None:
    node, own = statement.action, tokens
    if isinstance(node, s.If | s.While):
        own = cut_statements(tokens)[0]
    elif word_at(tokens, 0) == "BEGIN" or (
        isinstance(node, s.Nothing) and word_at(tokens, 0) != "DECLARE"
    ):
        own = ()
    elif constant_rows.shape_of(statement):
        own = tokens[: find(tokens, ["VALUES"])]
    contents = contents_of(own, database)
    used = () if contents.bodies else own  # a module's variables are its own
    basis = dependence.add(statement, tokens, used, database, bool(contents.rows or contents.calls))
    step.sources[statement] = Source(basis.digest, contents, basis.follows)
    step.contents.add(contents)
    if not contents.bodies:
        step.is_pinned |= (
            isinstance(node, s.Transact)
            or (isinstance(node, s.SetOptions) and "NOEXEC" in node.names)
            or any(t.word == "@@IDENTITY" or (t.is_name and t.text[0] == "#") for t in own)
            or any(t.word == "SCOPE_IDENTITY" for t in own)
        )


def digests_in(step: Step, statement: s.Statement) -> Iterator[str]:
    """Those by which a statement is known. A run of INSERTs has one for each."""
    if source := step.sources.get(statement):
        yield source.digest
    else:
        for each in s.inner_statements(statement.action):
            yield from digests_in(step, each)
