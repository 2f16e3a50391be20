"""The FROM and WHERE clauses of one SELECT."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...dataclass import dataclass
from ...errors import Error
from .expressions import Scope, expression
from .interface import NotCovered, Undecided
from .operators import OPERATORS, condition, connective
from .parser import CHANCE, Node, Source
from .scans import Relation, Scan, over_row
from .terms import Registers, Run, Term

_EQUALITIES = ("=", "IS NOT DISTINCT FROM")


@dataclass(eq=False)
class _Member:
    alias: str
    names: Sequence[str]
    relation: Relation
    missing_at: int | None  # in an outer join, the register that says that no row matched
    on: Run | None = None
    reads: int = 0  # how often one of its columns has been compiled


class Join:
    """Nested loops over the sources. Each sees the columns of those before it."""

    def __init__(self, outer: Scope) -> None:
        self.scope = replace(outer, column=self._column, parameters={})
        self._outer = outer
        self._members: list[_Member] = []
        self._filters: list[Term] = []
        self._test: Run | None = None
        self._may_spare = False  # whether DuckDB might never compute a row that we do

    @property
    def scan(self) -> Scan | None:
        return self._members[0].relation.scan if len(self._members) == 1 else None

    @property
    def has_order(self) -> bool:
        """Whether the rows come in the order that DuckDB would give them."""
        return len(self._members) <= 1

    def next_scope(self) -> Scope:
        """What the next source sees, even if its columns are compiled after others are added."""
        count = len(self._members)
        return replace(self.scope, column=lambda name: self._column(name, count))

    def add(self, source: Source, relation: Relation) -> None:
        _, alias, names, is_outer, on = source
        missing_at = self.scope.unit.register() if is_outer else None
        member = _Member(alias, [*names, *relation.names[len(names) :]], relation, missing_at)
        self._members.append(member)
        self._may_spare = len(self._members) > 1
        if on and is_outer:
            member.on = connective(False, *self._unkeyed(on, [member])).run
        elif on:
            self.keep(on)

    def keep(self, where: Node) -> None:
        inner = [member for member in self._members if member.missing_at is None]
        self._filters += self._unkeyed(where, inner)
        self._test = connective(False, *self._filters).run if self._filters else None
        self._may_spare = bool(self._members)

    def all_columns(self) -> list[str]:
        if any(not member.alias for member in self._members[1:]):
            raise NotCovered("* of sources with no names")
        return [
            f"{member.alias}.{name}".lstrip(".")
            for member in self._members
            for name in member.names
            if name != "rowid"
        ]

    def _find(self, name: str, count: int | None = None) -> tuple[_Member, int] | None:
        alias, _, own = name.rpartition(".")
        for member in self._members[:count]:
            if alias in ("", member.alias) and own in member.names:
                return member, member.names.index(own)
        return None

    def _column(self, name: str, count: int | None = None) -> Term:
        if not (found := self._find(name, count)):
            return self._outer.named(name)
        member, at = found
        member.reads += 1
        term = member.relation.column(at)
        if (missing_at := member.missing_at) is None:
            return term
        return Term(lambda r: None if r[missing_at] else term.run(r), term.type)

    def stored(self, node: Node, member: _Member | None = None) -> Node | None:
        """`node` over only the table's row beneath `member`, which is by default the first."""

        def column(name: str) -> Node | None:
            found = self._find(name)
            is_own = found and found[0] is (member or self._members[0])
            return found[0].relation.stored(found[1]) if found and is_own else None

        return over_row(node, column)

    def _unkeyed(self, test: Node, members: Sequence[_Member]) -> list[Term]:
        """The conjuncts of `test` that are left once the scans of `members` have their keys."""
        if (test.kind, test.text) == ("call", "AND"):
            return [term for each in test.children for term in self._unkeyed(each, members)]
        if test.kind == "call" and test.text in _EQUALITIES and CHANCE not in test.free:
            for member in reversed(members):
                for own, other in (test.children, test.children[::-1]):
                    scan = member.relation.scan
                    if scan and own.free and (key := self.stored(own, member)):
                        wanted, is_known = self._known_before(other, member)
                        if is_known and scan.restrict(key, wanted, test.text != "="):
                            return []
                        return [OPERATORS[test.text](expression(own, self.scope), wanted)]
        return [condition(expression(test, self.scope))]

    def _known_before(self, node: Node, member: _Member) -> tuple[Term, bool]:
        """`node` compiled, and whether it can be computed before the rows of `member` are read."""
        later = self._members[self._members.index(member) :]
        reads = [each.reads for each in later]
        term = expression(node, self.scope)
        return term, reads == [each.reads for each in later]

    def rows(self, r: Registers) -> Iterator[None]:
        test = self._test
        try:
            for _ in self._joined(len(self._members), r):
                if test is None or test(r):
                    yield
        except Error:
            if self._may_spare:
                raise Undecided from None
            raise

    def _joined(self, count: int, r: Registers) -> Iterator[None]:
        if count <= 1:
            return self._members[0].relation.rows(r) if count else iter([None])
        last = self._members[count - 1]
        return (None for _ in self._joined(count - 1, r) for _ in _matches(last, r))


def _matches(member: _Member, r: Registers) -> Iterator[None]:
    if member.missing_at is None:
        yield from member.relation.rows(r)
        return
    r[member.missing_at], is_missing = False, True
    for _ in member.relation.rows(r):
        if member.on is None or member.on(r):
            is_missing = False
            yield
    if is_missing:
        r[member.missing_at] = True
        yield
