"""Giving a server a schema, on the first night and on the later ones.

A server that holds objects already never runs the scripts as they stand. They are rehearsed on an
empty one, which shows what they define and what each statement does. Then only the statements
that concern nothing but new objects are run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from ...errors import Error, RefusalError
from ...options import Option
from ..external import ExternalAccess
from ..runtime.state import ServerState
from ..schema import Definition, Key, Module, Namespace, Table
from ..storage.store import DatabaseStore
from .attempts import Attempts
from .building import Build, Findings
from .dependence import digest_of
from .record import Record, key_in, label, shape_of
from .rehearsal import Rehearsal, Replay, lasting, rehearse
from .sqlcmd import Script
from .steps import Step, create_altered_modules, digests_in, read_steps

_REPLACED_KINDS = ("VIEW", "PROCEDURE", "FUNCTION", "TRIGGER", "SYNONYM")
_MOST_LISTED = 10


class Deployment(NamedTuple):
    notes: list[str]
    unavailable: dict[Key, str]  # why each of these objects could not be created


def deploy(
    server: ServerState,
    scripts: Sequence[Script],
    access: ExternalAccess | None,
    accepts: bool,
    seconds: float | None,
) -> Deployment:
    """All of it happens, or none. With `accepts`, what is changed is recorded and not refused."""
    store, record = server.store, Record.read(server.store)
    digest = digest_of(
        [(str(s.file), s.database, s.stage, *s.options, digest_of(s.text)) for s in scripts]
    )
    if record.digest != digest or not _is_intact(store, record):
        steps = [step for script in scripts for step in read_steps(script)]
        create_altered_modules(steps)
        with _provisional(server, access) as attempts:
            if all(isinstance(each, Namespace) for each in lasting(store).values()):
                (build := Build(attempts)).run(steps)
                found, wanted = build.found, lasting(store)
            else:
                found, wanted = _update(attempts, steps, record, accepts, seconds)
            record.digest, record.objects = digest, list(map(label, wanted))
            record.shapes |= {label(key): shape_of(each) for key, each in wanted.items()}
            record.seeds = dict(Counter(record.seeds) | found.seeds)
            record.notes = [note for script in scripts for note in script.notes] + found.notes
            record.unavailable = {label(key): why for key, why in found.unavailable.items()}
            record.write(store)
    return Deployment(record.notes, {key_in(key): why for key, why in record.unavailable.items()})


def _is_code(definition: Definition | None) -> bool:
    return isinstance(definition, Module) and definition.kind in _REPLACED_KINDS


def _is_intact(store: DatabaseStore, record: Record) -> bool:
    """Whether no run has since dropped one of the last schema's objects, or changed its code."""
    found = ((store.definitions.get(key_in(key)), record.shapes[key]) for key in record.objects)
    return all(each and (not _is_code(each) or shape_of(each) == shape) for each, shape in found)


@contextmanager
def _provisional(server: ServerState, access: ExternalAccess | None) -> Iterator[Attempts]:
    store = server.store
    outer = store.provisional
    journal = outer or store.begin_provisional()
    mark = store.savepoint(journal) if outer else None
    try:
        yield Attempts(server, journal, access)
    except BaseException:
        store.rollback(journal, mark)
        raise
    if not outer:
        store.commit(journal)


def _update(
    attempts: Attempts, steps: Sequence[Step], record: Record, accepts: bool, seconds: float | None
) -> tuple[Findings, dict[Key, Definition]]:
    store = attempts.server.store
    kept = lasting(store)
    rehearsal, wanted = rehearse(attempts.server, steps, record, seconds)
    if not accepts and (changes := list(_changes(rehearsal, wanted, kept, record))):
        raise _refusal(changes, is_recorded=bool(record.digest))
    with store.atomic():
        for key, each in wanted.items():
            old = kept.get(key)
            is_code = _is_code(each) and _is_code(old)
            is_setting = len(key) == 1 and shape_of(each) != record.shapes.get(
                label(key), shape_of(each)
            )
            if old and (is_code or is_setting) and old != replace(each, id=old.id):
                store.define(key, replace(each, id=old.id), None)
    (replay := Replay(attempts, rehearsal, set(kept))).run(steps)
    rehearsal.found.notes += dict.fromkeys(replay.unfilled)
    with store.atomic():
        for key, each in lasting(store).items():
            if key not in kept and key not in wanted:  # the scripts go on to rename or drop it
                if isinstance(each, Table):
                    store.drop(each, None)
                elif isinstance(each, Module):
                    store.define(key, None, None)
        for key, each in wanted.items():
            if key not in store.definitions and isinstance(each, Module):
                store.define(key, replace(each, id=store.new_id()), None)
    for key, each in wanted.items():
        made = store.definitions.get(key)
        if (
            key not in kept
            and isinstance(each, Table)
            and (not made or shape_of(made) != shape_of(each))
        ):
            message = (
                f"{_place(rehearsal, key)}the new table {each.name} is created by a statement "
                "that also changes what an earlier run kept"
            )
            raise RefusalError(message, code="schema-changed", hint="give it a batch of its own")
    return rehearsal.found, wanted


def _place(rehearsal: Rehearsal, key: Key) -> str:
    origin = rehearsal.found.origins.get(key)
    return f"{origin.place}: " if origin else ""


def _changes(
    rehearsal: Rehearsal,
    wanted: dict[Key, Definition],
    kept: dict[Key, Definition],
    record: Record,
) -> Iterator[str]:
    """What cannot be done without touching a kept table."""
    for key, each in wanted.items():
        old = kept.get(key)
        if old is None or isinstance(each, Namespace) or (_is_code(each) and _is_code(old)):
            continue
        if shape_of(each) not in (record.shapes.get(label(key)), shape_of(old)):
            kind = getattr(old, "kind", "table").lower()
            yield (
                f"{_place(rehearsal, key)}the {kind} {each.name} differs from the one "
                "kept in the database"
            )
    known = Counter(record.seeds)
    for statement, effect in rehearsal.effects.items():
        tables = sorted(str(kept[key].name) for key in effect.changed if key in kept)
        if tables or (effect.has_failed and not effect.changed and effect.is_unforeseen):
            digests = list(digests_in(effect.step, statement))
            known.subtract(digests)
            if any(known[each] < 0 for each in digests):
                place = effect.step.script.place(statement.line)
                what = ", ".join(tables) or "the existing tables"
                yield f"{place}: a new or edited statement would change the rows of {what}"


def _refusal(changes: list[str], is_recorded: bool) -> Error:
    heading = "the schema has changed since the database was created"
    if not is_recorded:
        heading = "the database has tables already, and no record of a schema that created them"
    lines = changes[:_MOST_LISTED]
    if len(changes) > _MOST_LISTED:
        lines.append(f"and {len(changes) - _MOST_LISTED:,} more")
    hint = (
        f"{Option('accept_schema', True)} records the current scripts without running these "
        f"changes, and {Option('init')} can make the change"
    )
    return RefusalError("\n  ".join([f"{heading}:", *lines]), code="schema-changed", hint=hint)
