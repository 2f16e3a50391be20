"""`@dataclass`, with each method compiled when it is first used.

The standard decorator compiles up to six methods as a class is defined, which for all our classes
takes longer than a small package takes to run. It still collects the fields here, so `fields`,
`replace` and `asdict` work as usual. `InitVar` is not supported.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, field, fields
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)

_FROM_FACTORY = object()  # the default of a parameter whose field has a `default_factory`


@overload
def dataclass(cls: Class, /) -> Class: ...
@overload
def dataclass(
    *,
    frozen: bool = False,
    eq: bool = True,
    repr: bool = True,
    kw_only: bool = False,
    slots: bool = False,
) -> Callable[[Class], Class]: ...
@dataclass_transform(field_specifiers=(field,))
def dataclass(
    cls: Any = None,
    /,
    *,
    frozen: bool = False,
    eq: bool = True,
    repr: bool = True,
    kw_only: bool = False,
    slots: bool = False,
) -> Any:
    def decorate(cls: Any) -> Any:
        if slots:  # few classes have slots, and they need more methods, for copying and pickling
            return dataclasses.dataclass(
                cls, frozen=frozen, eq=eq, repr=repr, kw_only=kw_only, slots=True
            )
        cls.__doc__ = cls.__doc__ or cls.__name__  # or a signature would be worked out for it
        # `frozen` compiles two methods, so it is passed on only where a base class demands it.
        is_derived = dataclasses.is_dataclass(cls)
        dataclasses.dataclass(
            cls, init=False, repr=False, eq=False, kw_only=kw_only, frozen=frozen and is_derived
        )
        cls.__dataclass_params__.frozen = frozen
        methods: dict[str, Any] = {"__init__": _Deferred(cls, lambda cls: _init(cls, frozen))}
        if repr:
            methods["__repr__"] = _repr
        if eq:
            methods["__eq__"] = _Deferred(cls, _eq)
            methods["__hash__"] = _Deferred(cls, _hash) if frozen else None
        if frozen:
            methods |= {"__setattr__": _frozen_setattr, "__delattr__": _frozen_delattr}
        for name, method in methods.items():
            if vars(cls).get(name) is None:
                setattr(cls, name, method)
        return cls

    return decorate if cls is None else decorate(cls)


class _Deferred:
    """Stands for a method of `cls` until it is looked up, and then puts the method in its place."""

    def __init__(self, cls: type, build: Callable[[type], Any]) -> None:
        self._cls = cls
        self._build = build

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        method = self._build(self._cls)
        setattr(self._cls, method.__name__, method)
        return method.__get__(instance, owner)


def _compiled(cls: type, name: str, parameters: str, body: list[str], **scope: Any) -> Any:
    exec("\n ".join([f"def {name}({parameters}):", *body]), scope)
    method = scope[name]
    method.__module__, method.__qualname__ = cls.__module__, f"{cls.__qualname__}.{name}"
    return method


def _init(cls: type, frozen: bool) -> Any:
    scope: dict[str, Any] = {"_set": object.__setattr__, "_FROM_FACTORY": _FROM_FACTORY}
    positional, keywords, body = ["_self"], list[str](), []
    for each in fields(cls):
        name = parameter = value = each.name
        if each.default_factory is not MISSING:
            scope[f"_new_{name}"] = each.default_factory
            parameter, value = f"{name}=_FROM_FACTORY", f"_new_{name}()"
            if each.init:
                value += f" if {name} is _FROM_FACTORY else {name}"
        elif each.default is not MISSING:
            scope[f"_default_{name}"] = each.default
            parameter = f"{name}=_default_{name}"
        if each.init:
            (keywords if each.kw_only else positional).append(parameter)
        elif each.default_factory is MISSING:
            continue  # any default is an attribute of the class
        body.append(f"_set(_self, {name!r}, {value})" if frozen else f"_self.{name} = {value}")
    if hasattr(cls, "__post_init__"):
        body.append("_self.__post_init__()")
    parameters = [*positional, "*", *keywords] if keywords else positional
    method = _compiled(cls, "__init__", ", ".join(parameters), body or ["pass"], **scope)
    method.__annotations__ = {each.name: each.type for each in fields(cls) if each.init}
    return method


def _compared(cls: type, instance: str) -> str:
    return f"({''.join(f'{instance}.{each.name},' for each in fields(cls) if each.compare)})"


def _eq(cls: type) -> Any:
    body = [
        "if other.__class__ is not self.__class__: return NotImplemented",
        f"return {_compared(cls, 'self')} == {_compared(cls, 'other')}",
    ]
    return _compiled(cls, "__eq__", "self, other", body)


def _hash(cls: type) -> Any:
    return _compiled(cls, "__hash__", "self", [f"return hash({_compared(cls, 'self')})"])


@recursive_repr()
def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _is_frozen(instance: Any, name: str) -> bool:
    """A subclass that is no dataclass may have attributes of its own."""
    return "__dataclass_fields__" in vars(type(instance)) or name in instance.__dataclass_fields__


def _frozen_setattr(self: object, name: str, value: object) -> None:
    if _is_frozen(self, name):
        raise FrozenInstanceError(f"cannot assign to field {name!r}")
    object.__setattr__(self, name, value)


def _frozen_delattr(self: object, name: str) -> None:
    if _is_frozen(self, name):
        raise FrozenInstanceError(f"cannot delete field {name!r}")
    object.__delattr__(self, name)
