"""Copies the embedded tables that a run has changed to a database of the user's."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import blake2b

from ....connectors import Address, Notify, Outputs, WriteOptions
from ....connectors.embedded.urls import EmbeddedUrl, is_embedded
from ....connectors.names import counted
from ....connectors.publishing import TargetTable, find_targets, parent_rows_first, parents_first
from ....errors import Error, UsageError
from ....options import FILE, URL, Option
from ....tsql import ObjectName
from ....tsql.storage.histories import EVERY_TARGET
from ...resources.databases.embedded_server import EmbeddedServer, Key
from ...resources.databases.servers import Servers
from .export import count_rows, parts_of
from .seeding import EmbeddedTable

# The hints of these errors name options that only the commands on rows have.
_HINTS = {
    "replace-reaches": "publish to another database or schema, "
    "or remove the foreign key or trigger that changes other tables",
    "unknown-column": "add the column there, or drop that table so that it is created again",
    "cannot-write": None,
}


class Publisher:
    """Call `check` and `start` before the first task, `stop` however the run ends, and `publish`
    after a success. With no `url` it only has a kept database remember what is still to publish."""

    def __init__(self, servers: Servers, url: str | None, note: Notify, *, replace: bool) -> None:
        self._servers, self._url, self._note, self._replace = servers, url, note, replace
        self._due: dict[EmbeddedServer, set[Key]] = {}
        if url is None and replace:
            message = f"{Option('replace', True)} has no effect without {Option('publish', URL)}"
            raise UsageError(message, code="unused-option")
        if url is not None and ((address := Address.parse(url)).kind != "database" or address.part):
            message = f"{Option('publish', URL)} takes a database URL with no table"
            raise UsageError(message, code="bad-url", hint="such as sqlite:///shop.db")

    def check(
        self, written: Collection[EmbeddedTable], only_grow: Collection[EmbeddedTable]
    ) -> None:
        """Refuse a database that could not take the tables which the run is known to write.

        `only_grow` has those of them that nothing in the run can empty.
        """
        if self._url is None or self._servers.is_trial:
            return
        self._refuse_own_file(self._url)
        tables = {(server, name.key): (server, name) for server, name in self._servers.tables()}
        due = [
            (server, key) for server in self._kept() for key in server.database.unpublished.find()
        ]
        planned = {
            (server, name.key): (server, name)
            for server, name in written
            if not name.name.startswith("#") and not server.holds(name)
        }
        keys = [*due, *((server, name.key) for server, name in written)]
        tables |= planned
        targets = self._targets(self._url, [tables[k] for k in dict.fromkeys(keys) if k in tables])
        growing = {(server, name.key) for server, name in only_grow}
        self._refuse_lost_rows(
            {t: e for t, e in targets.items() if (e[0], e[1].key) in growing}, ()
        )

    def start(self) -> None:
        """Call it while the databases still know what the user's scripts have changed."""
        for server in self._kept():
            database = server.database
            self._due[server] = database.unpublished.find()
            if outdated := _published(server) & _changed(server):
                self._due[server] |= outdated
                database.unpublished.replace(self._due[server])
            if self._url is not None:
                database.unpublished.begin_run()

    def stop(self, *, succeeded: bool) -> None:
        kept = self._kept()
        for server in (each for each in self._servers.embedded if each.is_open):
            database, changed = server.database, _changed(server)
            if succeeded and self._url is None:
                changed &= _published(server) if server in kept else set()
            self._due[server] = self._due.get(server, set()) | changed
            if server in kept:
                emptied = {(name.key, EVERY_TARGET) for name in database.emptied}
                database.histories.replace(database.histories.find() | emptied)
                if changed or self._url is not None:
                    database.unpublished.replace(self._due[server])

    def publish(self) -> None:
        if self._url is None:
            return
        if self._servers.is_trial:
            self._note(
                f"nothing was published, since {Option('keep_inputs', True)} makes this a trial run"
            )
            return
        due = [(s, name) for s, name in self._servers.tables() if name.key in self._due.get(s, ())]
        try:
            self._refuse_own_file(self._url)
            targets = self._targets(self._url, due)
            self._refuse_lost_rows(targets, [(s, n) for s, n in due if n in s.database.emptied])
            with self._recording(due):
                remarks = self._copy(targets)
        except Error as error:
            hint = _HINTS.get(error.code, error.hint)
            message = f"nothing was published: {error.message}"
            raise error.amended(message=message, hint=hint) from None
        self._due.clear()
        for server in self._kept():
            server.database.unpublished.replace(())
        for remark in remarks or ["no embedded table has changed, so nothing was published"]:
            self._note(remark)

    @property
    def _target(self) -> str:
        """What the records call the URL. It stays the same when the password changes."""
        return blake2b(str(Address(self._url or "")).encode(), digest_size=12).hexdigest()

    @contextmanager
    def _recording(self, tables: Collection[EmbeddedTable]) -> Iterator[None]:
        """It comes before the copy, so that a kill just after that leaves none that is unknown."""
        before = {server: server.database.histories.find() for server in self._kept()}
        for server, rows in before.items():
            own = {(name.key, self._target) for each, name in tables if each is server}
            server.database.histories.replace(rows | own)
        try:
            yield
        except Error:
            for server, rows in before.items():
                server.database.histories.replace(rows)
            raise

    def _kept(self) -> list[EmbeddedServer]:
        servers = () if self._servers.is_trial else self._servers.embedded
        return [server for server in servers if server.is_kept and not server.is_empty]

    def _refuse_own_file(self, url: str) -> None:
        files = [os.path.realpath(each.file) for each in self._servers.embedded if each.file]
        if is_embedded(url) and os.path.realpath(EmbeddedUrl.parse(url).path) in files:
            message = (
                f"{Option('publish')} names {Address(url)}, which is the run's own working database"
            )
            raise UsageError(message, code="overwrites-input", hint="give it another file")

    def _targets(self, url: str, tables: list[EmbeddedTable]) -> dict[TargetTable, EmbeddedTable]:
        targets = find_targets(url, [_published_name(name) for _, name in tables])
        taken: dict[Key, ObjectName] = {}
        earlier = {
            (server, name.key): name
            for server in self._kept()
            for published in [_published(server)]
            for name in server.database.tables()
            if name.key in published
        }
        owners = {name.key[1:]: name for name in earlier.values()}
        for target, (server, name) in zip(targets, tables, strict=True):
            if target.has_rows and (server, name.key) not in earlier and name.key[1:] in owners:
                taken[target.key] = owners[name.key[1:]]
            if target.key in taken:
                message = f"{taken[target.key]} and {name} would both become {target.address}"
                hint = f"rename one, or keep the tables with {Option('database', FILE)} instead"
                raise UsageError(message, code="duplicate-output", hint=hint)
            taken[target.key] = name
        for target in targets:
            if target.exists and not self._replace:
                hint = f"give {Option('replace', True)} to replace its rows"
                raise UsageError(f"{target.address} already exists", code="table-exists", hint=hint)
        return dict(zip(targets, tables, strict=True))

    def _refuse_lost_rows(
        self, targets: dict[TargetTable, EmbeddedTable], emptied: Collection[EmbeddedTable]
    ) -> None:
        whole = {
            (server, key)
            for server in self._kept()
            for key, target in server.database.histories.find()
            if target in (EVERY_TARGET, self._target)
        }
        for target, (server, name) in targets.items():
            if not target.has_rows or (server, name) in emptied or (server, name.key) in whole:
                continue
            lack = "the embedded table has no rows from earlier runs"
            hint = (
                f"give {Option('database', FILE)} on every run, "
                "so that the rows are kept between runs"
            )
            if server.is_kept:
                lack = f"this {Option('database')} has never published that table there"
                hint = "give the file that published those rows, or delete them yourself"
            message = (
                f"the rows of {target.address} would be lost, since the run does not empty "
                f"{name} and {lack}"
            )
            raise UsageError(message, code="replace-loses-rows", hint=hint)

    def _copy(self, targets: dict[TargetTable, EmbeddedTable]) -> list[str]:
        remarks = []
        options = WriteOptions("replace" if self._replace else "fail", creates_schemas=True)
        with Outputs(options, self._note) as outputs:
            for target in parents_first(list(targets)):
                server, name = targets[target]
                count, read = count_rows(server, name), server.own_session.read
                schema = read(name, unfilled=True, rows=range(0)).table.schema
                for column in server.own_session.columns(name) or ():
                    if column.name not in schema.names:
                        cause = "nothing filled it, or its formula is not supported"
                        remarks.append(f"{name} is published without {column.name}: {cause}")
                sink, own = outputs.open(target.address, schema), target.own_references
                for part in [range(count)] if own else parts_of(0, count):
                    rows = read(name, unfilled=True, rows=part).table
                    sink.write(parent_rows_first(rows, own) if own else rows)
                remarks.append(f"published {name} as {target.address}: {counted(count, 'row')}")
        return remarks


def _published_name(name: ObjectName) -> tuple[str, ...]:
    return (name.name,) if name.schema.lower() == "dbo" else (name.schema, name.name)


def _changed(server: EmbeddedServer) -> set[Key]:
    """A table that is dropped and made anew has changed, even if it gets no row."""
    return {name.key for name in server.database.changed | server.database.emptied}


def _published(server: EmbeddedServer) -> set[Key]:
    return {key for key, target in server.database.histories.find() if target != EVERY_TARGET}
