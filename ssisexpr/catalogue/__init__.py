"""Each function and operator, declared once.

The checker, the help in the REPL, the language reference and the tests' reference evaluator all
read these entries. A function's body is its meaning, written to be obviously right; the engine's
kernels are compared with it and never call it.
"""

from . import characters, dates, nulls, numbers, text
from .dates import DATE_PARTS
from .declaration import DATE_PART, FUNCTIONS, Arguments, Function, Parameter, RowFault
from .operators import BINARY_OPERATORS, PREFIX_OPERATORS, Operator

_MODULES = {
    "Text": (text, characters),
    "Numbers": (numbers,),
    "Dates and times": (dates,),
    "NULL": (nulls,),
}
SECTIONS = {
    title: [
        each
        for module in modules
        for each in FUNCTIONS.values()
        if each.body.__module__ == module.__name__
    ]
    for title, modules in _MODULES.items()
}

__all__ = [
    "BINARY_OPERATORS",
    "DATE_PART",
    "DATE_PARTS",
    "FUNCTIONS",
    "PREFIX_OPERATORS",
    "SECTIONS",
    "Arguments",
    "Function",
    "Operator",
    "Parameter",
    "RowFault",
]
