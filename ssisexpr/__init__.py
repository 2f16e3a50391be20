"""SSIS expressions, term mining and data flows, without Windows or SQL Server."""

import sys
from typing import TYPE_CHECKING

from . import _native  # noqa: F401  (it explains a source folder in which nothing is built)
from .errors import (
    CompileError,
    Error,
    EvaluationError,
    InputError,
    LimitError,
    ResourceError,
    SqlError,
    TruncationError,
    UnsupportedError,
    UsageError,
)
from .lazy import lazy_names
from .libraries import MissingLibraryFinder

if TYPE_CHECKING:
    from .analysis.check.report import check_packages as check_packages
    from .analysis.describe.describer import describe_packages as describe_packages
    from .analysis.diff.package_diff import diff_packages as diff_packages
    from .analysis.lineage.result import trace_lineage as trace_lineage
    from .analysis.page.builder import draw_packages as draw_packages
    from .analysis.setup.project_setup import setup_project as setup_project
    from .dtypes import Variable as Variable
    from .expression import Expression as Expression
    from .expression import compile as compile
    from .expression import evaluate as evaluate
    from .packages import load_package as load_package
    from .packages.execution import execute as execute
    from .porting.dbt.project import translate_project as translate_project
    from .porting.flows.comparing import compare_flow as compare_flow
    from .porting.flows.translating import translate_flow as translate_flow
    from .porting.verifying import verify as verify
    from .syntax.printer import format_expression as format_expression
    from .terms.extract_terms import extract_terms as extract_terms
    from .terms.extraction import TermExtractor as TermExtractor
    from .terms.lookup import TermLookup as TermLookup
    from .terms.words import singularize as singularize
    from .terms.words import tokenize as tokenize
    from .transforms import ConditionalSplit as ConditionalSplit
    from .transforms import DerivedColumn as DerivedColumn
    from .transforms import union_all as union_all
    from .tsql import Database as Database

__version__ = "0.3.0"

_HOMES = {
    "compile": "expression",
    "evaluate": "expression",
    "Expression": "expression",
    "Variable": "dtypes",
    "format_expression": "syntax.printer",
    "TermExtractor": "terms.extraction",
    "TermLookup": "terms.lookup",
    "extract_terms": "terms.extract_terms",
    "singularize": "terms.words",
    "tokenize": "terms.words",
    "ConditionalSplit": "transforms",
    "DerivedColumn": "transforms",
    "union_all": "transforms",
    "load_package": "packages",
    "execute": "packages.execution",
    "check_packages": "analysis.check.report",
    "describe_packages": "analysis.describe.describer",
    "diff_packages": "analysis.diff.package_diff",
    "draw_packages": "analysis.page.builder",
    "trace_lineage": "analysis.lineage.result",
    "setup_project": "analysis.setup.project_setup",
    "Database": "tsql",
    "verify": "porting.verifying",
    "translate_flow": "porting.flows.translating",
    "translate_project": "porting.dbt.project",
    "compare_flow": "porting.flows.comparing",
}

__all__ = [
    "CompileError",
    "Error",
    "EvaluationError",
    "InputError",
    "LimitError",
    "ResourceError",
    "SqlError",
    "TruncationError",
    "UnsupportedError",
    "UsageError",
]
__all__.extend(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
if MissingLibraryFinder not in sys.meta_path:  # it is there already after a reload
    sys.meta_path.append(MissingLibraryFinder)


def __dir__() -> list[str]:
    return sorted(__all__)
