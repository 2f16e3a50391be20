"""The writes of INSERT, SELECT INTO, UPDATE, MERGE and DELETE."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from .catalogue import Name, SqlContext
from .graph import ALL, DataStore, Field, Vertex, chosen_by
from .queries import FromScope, QueryReader, common_table, name_of, spelt
from .relations import Columns, Relation, Selected, Stored, Unknown


def fill_by_name(context: SqlContext, store: DataStore, relation: Relation) -> None:
    """Make a table of a relation, as SELECT INTO does."""
    graph, place = context.catalogue.graph, context.place
    store.is_filled = True
    if (columns := relation.columns()) is not None:
        store.columns = store.columns or [name for name, _ in columns]
        for name, value in columns:
            graph.write(place, store.column(name), value, relation.rows)
        return

    def write(name: str) -> Vertex | None:
        if name != ALL and relation.has(name) is False:
            return None
        return relation.column(name).copied(name, place, relation.rows)

    for name in (ALL, *relation.named()):
        store.column(name)
    store.open_writes.append(write)
    graph.touch(place, "writes", store)


def write_unknown(context: SqlContext, store: DataStore, gap: str, *inputs: Vertex) -> None:
    """Record that any column of a table may get a value that cannot be followed."""
    for name in store.columns or [ALL]:
        store.column(name)
    place = context.place
    store.open_writes.append(
        lambda name: Vertex(name, place, "", [*inputs] if name == ALL else [], gap=gap)
    )
    context.catalogue.graph.touch(place, "writes", store)


def insert(context: SqlContext, store: DataStore, names: Sequence[str], relation: Relation) -> None:
    """Add a relation's rows to a table, by position."""
    columns, store.is_filled = relation.columns(), True
    names = names or _unlisted_names(store, columns)
    if columns and len(columns) == len(names):
        values = [value for _, value in columns]
    elif names:
        gap = "columns are inserted by position from a SELECT * whose columns are not known"
        unknown = relation if isinstance(relation, Unknown) else Unknown(context.place, gap)
        values = [unknown.column(name) for name in names]
    else:
        gap = f"an INSERT has no column list, and the column order of {store.name} is not known"
        write_unknown(context, store, gap, relation.column(ALL))
        return
    for name, value in zip(names, values, strict=True):
        context.catalogue.graph.write(context.place, store.column(name), value, relation.rows)


def _unlisted_names(store: DataStore, columns: Columns | None) -> Sequence[str]:
    """The columns that an INSERT fills if it names none.

    What a package saved of a table does not tell an IDENTITY column, and can be out of date, so
    it counts only where the query's own names agree with it.
    """
    if store.declared or not (store.columns and columns):
        return store.declared or ()
    given = [name.casefold() for name, _ in columns]
    wanted = set(given)
    alike = [name for name in store.columns if name.casefold() in wanted]
    if [name.casefold() for name in alike] == given:
        return alike
    is_in_step = len(given) == len(store.columns) and all(
        name.casefold() == own or name.casefold() not in wanted
        for name, own in zip(store.columns, given, strict=True)
    )
    return store.columns if is_in_step else ()


class ChangeReader(QueryReader):
    def target(self, name: Name, *, is_new: bool = False) -> DataStore:
        """A table that is written."""
        store = self._store(name, is_new=is_new)
        self.graph.touch(self.place, "writes", store)
        return store

    def _written(self, name: Name, scope: FromScope) -> Relation:
        """A table, or a view or a table of WITH that stands for one."""
        return common_table(name, scope) or self.view(name) or Stored(self.target(name))

    def change(self, node: exp.Expr) -> FromScope:
        """Record a statement's writes. The scope is that of its OUTPUT clause."""
        scope = self.with_common_tables(node, None)
        if isinstance(node, exp.Insert):
            target = self._insert(node, scope)
        elif isinstance(node, exp.Merge):
            target = self._merge(node, scope)
        else:
            target = self._update_or_delete(node, scope)
        return FromScope(scope, [("inserted", target), ("deleted", target)])

    def _insert(self, node: exp.Insert, scope: FromScope) -> Relation:
        is_listed = isinstance(node.this, exp.Schema)
        table = node.this.this if is_listed else node.this
        names = list(map(spelt, node.this.expressions)) if is_listed else []
        target = self._written(name_of(table), scope)
        if node.expression:
            relation = self.query(node.expression, scope)
            self.insert_through(target, names or table.alias_column_names, relation)
        return target

    def _changed(self, table: exp.Expr, scope: FromScope) -> Relation:
        """The relation of FROM that a statement's target names, or else that table."""
        name = name_of(table)
        if not table.alias and not any(name[:-1]) and (named := scope.named(table.name)):
            return named[0]
        relation = self._written(name, scope)
        if isinstance(relation, Stored) and not table.alias:
            for _, each in scope.relations:
                if isinstance(each, Stored) and each.store is relation.store:
                    return each
        scope.relations.append(((table.alias or table.name).casefold(), relation))
        scope.conditions.append(relation.rows)
        return relation

    def _update_or_delete(self, node: exp.Expr, scope: FromScope) -> Relation:
        table = node.this
        if listed := node.args.get("tables"):  # DELETE target FROM ...
            if table:
                self.add_source(table, scope)
            table = listed[0]
        self.add_sources(node, scope)
        target = self._changed(table, scope)
        self.add_sources(table, scope)  # MySQL joins tables to the target itself
        self.choose(scope, node.args.get("where"))
        rows = chosen_by(scope.conditions)
        if isinstance(node, exp.Delete):
            self._delete(target, rows)
        elif isinstance(target, Stored):
            self.graph.touch(self.place, "writes", target.store)
        self._set(node.expressions, target, scope, rows)
        return target

    def _delete(self, target: Relation, rows: Vertex | None) -> None:
        if isinstance(target, Stored):
            stores = [target.store]
        else:  # through a view or a table of WITH
            columns = map(target.column, target.named() or [ALL])
            stores = [each.store for each in columns if isinstance(each, Field)]
        for store in dict.fromkeys(stores):
            self.graph.touch(self.place, "writes", store)
            store.deleted_by += filter(None, [rows])

    def _set(
        self, items: Sequence[exp.Expr], target: Relation, scope: FromScope, rows: Vertex | None
    ) -> None:
        for item in items:
            left = item.this if isinstance(item, exp.EQ) else None
            if isinstance(left, exp.Parameter):
                self.variable("@" + left.name).inputs.append(self.value(item.expression, scope, ""))
                if isinstance(item.expression, exp.EQ):  # SET @variable = column = value
                    self._set([item.expression], target, scope, rows)
            elif isinstance(left, exp.Column) and isinstance(
                to := target.column(spelt(left.this)), Field
            ):
                value = self.value(item.expression, scope, to.name)
                self.graph.write(self.place, to, value, rows)
            elif isinstance(target, Stored):
                write_unknown(self.context, target.store, "an UPDATE cannot be read")
            else:
                self.graph.unread[self.place, "an UPDATE whose table is not known"] = None

    def _merge(self, node: exp.Merge, scope: FromScope) -> Relation:
        self.add_source(node.args["using"], scope)
        source = FromScope(None, list(scope.relations), scope.common)
        table = node.this.copy()
        table.set("alias", exp.TableAlias(this=exp.to_identifier(table.alias or table.name)))
        target = self._changed(table, scope)
        self.choose(scope, node.args.get("on"))
        for when in node.args["whens"].expressions:
            branch, then = FromScope(scope, conditions=list(scope.conditions)), when.args["then"]
            self.choose(branch, when.args.get("condition"))
            rows = chosen_by(branch.conditions)
            if isinstance(then, exp.Update):
                self._set(then.expressions, target, scope, rows)
            elif isinstance(then, exp.Insert) and then.expression:
                names = [each.name for each in then.this.expressions] if then.this else []
                items = [("", self.value(v, source, "")) for v in then.expression.expressions]
                self.insert_through(target, names, Selected(self.graph, self.place, items, rows))
            elif not isinstance(then, exp.Insert):
                self._delete(target, rows)
        return target

    def insert_through(self, target: Relation, names: list[str], rows: Relation) -> None:
        """The target may be a view or a table of WITH that stands for a real one."""
        if isinstance(target, Stored):
            insert(self.context, target.store, names, rows)
            return
        names = names or target.named()
        fields = [each for name in names if isinstance(each := target.column(name), Field)]
        if fields and len(fields) == len(names):
            insert(self.context, fields[0].store, [each.name for each in fields], rows)
        else:
            self.graph.unread[self.place, "an INSERT or MERGE whose table is not known"] = None
