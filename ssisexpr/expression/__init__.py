"""Compiling and evaluating expressions."""

from .built_in import sort_keys, text_reader
from .compiled import Expression
from .compiling import compile, evaluate
from .group import ExpressionGroup

__all__ = ["Expression", "ExpressionGroup", "compile", "evaluate", "sort_keys", "text_reader"]
