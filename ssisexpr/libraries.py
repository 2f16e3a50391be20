"""The third-party libraries, and the error for one that is not installed.

`pip install --no-deps` leaves them all out, and each is imported only where it is needed.
"""

import sys

from .errors import Error, ErrorLevel

# What to install, for each module that we import.
LIBRARIES = {
    "chardet": "chardet",
    "click": "click",
    "dotenv": "python-dotenv",
    "duckdb": "duckdb",
    "fast_sugiyama": "fast-sugiyama",
    "jinja2": "Jinja2",
    "matplotlib": "matplotlib",
    "numpy": "numpy",
    "pandas": "pandas",
    "polars": "polars",
    "prompt_toolkit": "prompt_toolkit",
    "psycopg": "psycopg",
    "pyarrow": "pyarrow",
    "pyspark": "pyspark",
    "python_calamine": "python-calamine",
    "rich": "rich",
    "sqlalchemy": "SQLAlchemy",
    "sqlglot": "sqlglot",
    "tomlkit": "tomlkit",
    "wordcloud": "wordcloud",
    "xlrd": "xlrd",
    "xlsxwriter": "XlsxWriter",
    "yaml": "PyYAML",
}


class MissingLibraryError(Error, ModuleNotFoundError):
    """The job needs a library that is not installed. `name` is its module."""

    level = ErrorLevel.RUN

    def __init__(self, module: str) -> None:
        library = LIBRARIES[module]
        super().__init__(
            f"this needs {library}, which is not installed",
            code="missing-library",
            hint=f'pip install "{_requirement(library)}"',
            subject=library,
        )
        self.name = module


def _requirement(library: str) -> str:
    """`library` with the versions that we work with."""
    from importlib.metadata import distributions

    for ours in distributions(name="ssisexpr"):
        for line in ours.requires or ():
            if line.startswith((f"{library}>", f"{library}<")):
                return line.partition(";")[0].strip()
    return library


def extra_hint(extra: str) -> str:
    """How to install one of the optional features."""
    return f'install the {extra} extra from your clone of ssisexpr: pip install -e ".[{extra}]"'


class MissingLibraryFinder:
    """Stands last in `sys.meta_path`, so Python asks it only for a module that was not found.

    It acts only on the import statements of this package, wherever they stand.
    """

    @classmethod
    def find_spec(cls, name: str, *where: object) -> None:
        if name not in LIBRARIES:
            return
        importer = sys._getframe(1)
        while importer.f_back and importer.f_code.co_filename.startswith("<frozen importlib._boot"):
            importer = importer.f_back
        if not importer.f_globals.get("__name__", "").startswith(f"{__package__}."):
            return
        added_later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        if not any(finder.find_spec(name, None) for finder in added_later):
            raise MissingLibraryError(name)
