"""Random queries on integers, where standard SQL and T-SQL mean the same, beside SQLite."""

import os
import random
import sqlite3
from collections import Counter

import pytest

from ssisexpr import Database, SqlError

QUERIES = 5000 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 120
OVERFLOW, DIVISION_BY_ZERO = 8115, 8134  # where SQLite goes on


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.aliases = 0

    def one_of(self, *choices):
        chosen = self.rng.choice(choices)
        return chosen() if callable(chosen) else chosen

    def some(self, write, most=3):
        return [write() for _ in range(self.rng.randint(1, most))]

    def value(self, names, depth, subqueries=True):
        if depth <= 0 or self.rng.random() < 0.2:
            number = str(self.rng.randint(0, 9))
            return self.one_of(*names * 3, number, number, "CAST(NULL AS INTEGER)")

        def value():
            return self.value(names, depth - 1, subqueries)

        def test():
            return self.condition(names, depth - 1, subqueries)

        return self.one_of(
            lambda: f"{value()} {self.one_of(*'+-*+-*/')} {value()}",
            lambda: f"({value()} {self.one_of(*'+-*%')} {value()})",
            lambda: f"({self.one_of('-', '+', '- -', '+ -')} ({value()}))",
            lambda: f"{self.one_of('COALESCE', 'NULLIF')}({value()} + 0, {value()})",
            lambda: f"ABS({value()})",
            lambda: f"CASE WHEN {test()} THEN {value()} {self.one_of('', f'ELSE {value()}')} END",
            lambda: f"CASE {value()} WHEN {value()} THEN {value()} WHEN NULL THEN NULL END",
            (lambda: self.total(names, depth - 1)) if subqueries else value,
        )

    def condition(self, names, depth, subqueries=True):
        def value():
            return self.one_of(*[lambda: self.value(names, depth, subqueries)] * 9, "NULL")

        def test():
            return self.condition(names, depth - 1, subqueries)

        def subquery():
            own, tail = self.rows(names, depth - 1)
            return f"(SELECT {self.value(own, 1)} {tail})"

        negation = self.one_of("", "NOT ")
        plain = [
            lambda: f"{value()} {self.one_of('=', '<>', '<', '<=', '>', '>=')} {value()}",
            lambda: f"{value()} {self.one_of('<', '>')} {value()}",
            lambda: f"{value()} IS {negation}NULL",
            lambda: f"{value()} {negation}BETWEEN {value()} AND {value()}",
            lambda: f"{value()} {negation}IN ({', '.join(self.some(value))})",
        ]
        nested = [
            lambda: f"{negation}{test()} {self.one_of('AND', 'OR')} {test()}",
            lambda: f"{negation}({test()} OR {test()})",
        ]
        if subqueries:
            nested.append(lambda: f"{self.one_of('', f'{value()} ')}{negation}@ {subquery()}")
        text = self.one_of(*plain, *(nested if depth > 0 else ()))
        return text.replace("@", "EXISTS" if text.startswith(("@", "NOT @")) else "IN")

    def table(self):
        self.aliases += 1
        alias = f"t{self.aliases}"
        return [f"{alias}.{column}" for column in "abc"], f"{self.one_of('x', 'y')} AS {alias}"

    def rows(self, outer, depth):
        """The names of some rows' columns, and their FROM and WHERE."""
        names, tail = self.table()
        if not outer and self.rng.random() < 0.4:
            more, other = self.table()
            names += more
            on = f"{other} ON {self.condition(names, 1, subqueries=False)}"
            joins = f", {other}", f" CROSS JOIN {other}", f" JOIN {on}", f" LEFT OUTER JOIN {on}"
            tail += self.one_of(*joins)
        where = self.one_of("", *[lambda: f" WHERE {self.condition(names + outer, depth)}"] * 2)
        return names, f"FROM {tail}{where}"

    def aggregate(self, names):
        argument = f"{self.one_of('', 'ALL ', 'DISTINCT ')}{self.value(names, 1, False)}"
        return self.one_of("COUNT(*)", f"{self.one_of('COUNT', 'SUM', 'MIN', 'MAX')}({argument})")

    def total(self, outer, depth):
        names, tail = self.rows(outer, depth)
        return f"(SELECT {self.one_of('COUNT(*)', f'MAX({self.one_of(*names)})')} {tail})"

    def select(self, width):
        names, tail = self.rows([], 2)
        if self.rng.random() < 0.4:
            groups = self.rng.sample(names, self.rng.randint(0, 2))
            names = [*groups, *self.some(lambda: self.aggregate(names))]
            tail += f" GROUP BY {', '.join(groups)}" if groups else ""
            tail += self.one_of("", f" HAVING {self.condition(names, 1, False)}")
            items = [names[-1], *(self.value(names, 2, False) for _ in range(width - 1))]
        else:
            items = [self.value(names, 3) for _ in range(width)]
        listed = ", ".join(f"{item} {self.one_of('', 'AS ')}c{at}" for at, item in enumerate(items))
        return f"SELECT {self.one_of('', 'ALL ', 'DISTINCT ')}{listed} {tail}"

    def query(self):
        width = self.rng.randint(1, 3)
        operator = self.one_of("UNION", "UNION ALL", "EXCEPT", "INTERSECT")
        return f" {operator} ".join(self.select(width) for _ in range(self.one_of(1, 1, 1, 2, 3)))


@pytest.fixture(scope="module")
def databases():
    rng = random.Random(0)
    script = ""
    for table in "xy":
        script += f"CREATE TABLE {table} (a INTEGER, b INTEGER, c INTEGER);"
        for _ in range(7):
            row = (rng.choice(["NULL", *map(str, range(-2, 7))]) for _ in range(3))
            script += f"INSERT INTO {table} VALUES ({', '.join(row)});"
    theirs = sqlite3.connect(":memory:")
    theirs.executescript(script)
    with Database() as ours:
        ours.execute(script)
        yield ours, theirs
    theirs.close()


def test_rows_are_those_of_sqlite(databases):
    ours, theirs = databases
    compared = 0
    for seed in range(QUERIES):
        sql = Writer(seed).query()
        try:
            table = ours.query(sql)
        except SqlError as error:
            if error.number in (OVERFLOW, DIVISION_BY_ZERO):
                continue
            raise
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        assert Counter(rows) == Counter(theirs.execute(sql)), sql
        compared += 1
    assert compared > QUERIES * 0.7
