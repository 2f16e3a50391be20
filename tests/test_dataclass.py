"""Our `@dataclass` gives classes that behave as the standard one's do."""

import copy
import dataclasses
import inspect
from dataclasses import field
from typing import ClassVar

import pytest

from ssisexpr.dataclass import dataclass


def define(decorate):
    @decorate
    class Base:
        name: str
        size: int = 3
        shared: ClassVar[int] = 1

    @decorate
    class Full(Base):
        tags: tuple = field(default_factory=tuple)
        note: str = field(default="", compare=False, repr=False)
        number: int = field(default=0, init=False)
        made: frozenset = field(default_factory=frozenset, init=False)

        def __post_init__(self):
            object.__setattr__(self, "size", abs(self.size))

    @decorate
    class Own:
        def __eq__(self, other):
            return True

        def __repr__(self):
            return "own"

    class Plain(Base):
        pass

    return Base, Full, Own, Plain


PROBES = [
    "repr(Full(name='a', size=-2, tags=(1,), note='n'))",
    "repr(Base('a', 1)), Base.__match_args__",
    "repr(Plain(name='a')), repr(Own())",
    "vars(Full(name='a'))",
    "Full()",
    "Full(name='a', number=1)",
    "Full(name='a', note='x') == Full(name='a'), Full(name='a') == Full(name='b')",
    "Base(name='a') == Plain(name='a'), Base(name='a') == ('a', 3), Own() == 1",
    "len({Full(name='a', note='x'), Full(name='a')}), hash(Base(name='a')) == hash(('a', 3))",
    "{Own()} and 1",
    "setattr(Base(name='a'), 'name', 'b')",
    "setattr(Base(name='a'), 'other', 'b')",
    "delattr(Base(name='a'), 'name')",
    "setattr(Plain(name='a'), 'name', 'b')",
    "setattr(Plain(name='a'), 'other', 'b')",
    "dataclasses.asdict(dataclasses.replace(Full(name='a'), size=-5))",
    "vars(copy.deepcopy(Full(name='a')))",
    "list(inspect.signature(Full).parameters.values())[:2]",
    "repr(dataclasses.make_dataclass('U', [('k', int, 0)], bases=(Base,), frozen=True)(name='a'))",
    "repr(dataclasses.make_dataclass('U', [('k', int, 0)], bases=(Full,))(name='a'))",
]


def outcome(probe, decorate):
    names = {cls.__name__: cls for cls in define(decorate)}
    try:
        return eval(probe, {"copy": copy, "dataclasses": dataclasses, "inspect": inspect} | names)
    except (TypeError, AttributeError) as error:
        return type(error), str(error)


@pytest.mark.parametrize(
    "options",
    [{}, {"frozen": True}, {"eq": False}, {"frozen": True, "eq": False}, {"kw_only": True}],
    ids=str,
)
def test_classes_behave_as_the_standard_ones(options):
    for probe in PROBES:
        expected = outcome(probe, dataclasses.dataclass(**options))
        assert outcome(probe, dataclass(**options)) == expected, probe


def test_a_method_is_compiled_by_its_first_use():
    base, full, _, plain = define(dataclass(frozen=True))
    plain("a")
    assert inspect.isfunction(vars(base)["__init__"])
    assert not inspect.isfunction(vars(base)["__eq__"])
    assert not inspect.isfunction(vars(full)["__init__"])
