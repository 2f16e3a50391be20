"""The built tables parse as Lark does with the grammar files. After changing one, build again."""

import random
from pathlib import Path

import pytest
from lark import Lark, UnexpectedToken

from ssisexpr import syntax
from ssisexpr.errors import Span
from ssisexpr.syntax import foreign_table, grammar_table
from ssisexpr.syntax.builder import Grammar, _unexpected
from ssisexpr.syntax.nodes import Token


class Recorder:
    def __getattr__(self, rule):
        if rule.isupper() or rule.startswith("_"):
            raise AttributeError(rule)
        return lambda parts: (rule, *parts)


@pytest.mark.parametrize(
    ("table", "files"),
    [(grammar_table, ["grammar.lark"]), (foreign_table, ["grammar.lark", "foreign.lark"])],
    ids=["grammar", "foreign"],
)
def test_the_tables_agree_with_lark(table, files):
    rules = "\n".join(Path(syntax.__file__).with_name(name).read_text("utf-8") for name in files)
    lark = Lark(rules, parser="lalr", lexer="basic", start="expression", transformer=Recorder())
    kinds = sorted({part.name for rule in lark.rules for part in rule.expansion if part.is_term})
    ours, rng, parsed = Grammar(Recorder(), table), random.Random(1), 0
    for _ in range(1000):
        parser, tokens = lark.parse_interactive(""), []
        try:
            for at in range(rng.randint(1, 14)):
                fitting = [kind for kind in kinds if kind in parser.choices()]
                kind = rng.choice(fitting if rng.random() < 0.97 else kinds)
                tokens.append(token := Token(kind, kind, Span(at, at + 1)))
                parser.feed_token(token)
            expected = parser.feed_token(token := Token("$END", "", Span(at + 1, at + 1)))
            parsed += 1
        except UnexpectedToken as error:
            expected = _unexpected(token, tokens[: token.span.start], error.expected)
        assert ours.parse(tokens) == expected
    assert parsed > 40
