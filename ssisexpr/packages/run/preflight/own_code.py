"""Judges a package's scripts and programs before any task. It compiles scripts, and runs none."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ....errors import Error, UsageError
from ....options import Option
from ...controlflow.tasks.base.description import ProgramCall
from ...scripting.programs import local_argument, split_arguments
from ...scripting.saved_script import SavedScript
from ..context import RunContext
from .data import DataPreflight
from .state import PreflightTask


def lacks_replacement(title: str, *others: Option, has_script: bool = False) -> UsageError:
    """`others` are the options that would serve as well."""
    ways = [f"give the replacement function in {Option('scripts')}", *map(str, others)]
    message = f"this {title} needs a Python replacement"
    if has_script:
        message = f"this {title} needs {Option('run_scripts', True)} or a Python replacement"
        ways[0] = f"give {Option('run_scripts', True)}, or a function in {Option('scripts')}"
    hint = f"{', or '.join(ways)}; ssisexpr exec --dry-run --stubs FILE.py drafts the functions"
    return UsageError(message, code="not-supplied", hint=hint)


class OwnCodePreflight:
    def __init__(
        self, context: RunContext, data: DataPreflight, add: Callable[[str, Error], None]
    ) -> None:
        self._context, self._data, self._add = context, data, add

    def check_script(
        self, checked: PreflightTask, script: SavedScript, assigns: Iterable[str]
    ) -> None:
        """What a script does to files, tables and values is judged only as it does it."""
        assert self._context.scripts
        if script.is_empty and script.entry_point:
            return
        script.teach(checked.state.variables.package.masker)
        try:
            compiled = self._context.scripts.compiler.compile(script)
        except Error as error:
            self._add(checked.place, error)
            return
        if compiled.note:
            self._context.note(f"{checked.place}: {compiled.note}")
        data, state = self._data, checked.state
        data.writes_other_files |= compiled.uses(r"^System\.(IO|Xml)\.|WriteXml|FileSystem")
        data.sql.makes_anything |= compiled.uses(r"SqlClient|AcquireConnection")
        if compiled.uses(r"SmtpClient\.Send"):
            data.check_mail(checked)
        # A name that the package lacks is one of its caller's.
        scopes = state.variables.package.scopes
        is_own = all(scopes.find(name, checked.task) for name in assigns)
        if compiled.uses(r"Lock(One)?ForWrite") or not is_own:
            state.is_open = state.has_called_replacement = True
        if compiled.uses(r"ConnectionManager\w*\.set_ConnectionString|DtsProperty\.SetValue"):
            state.expect_new_connection_strings()

    def check_program(self, checked: PreflightTask, call: ProgramCall) -> None:
        state, programs, files = checked.state, self._context.programs, self._data.files
        self._data.writes_other_files = True
        for problem in filter(None, map(checked.problem_of, call)):
            self._add(checked.place, problem)
        executable, arguments, folder = (
            part.text if state.is_settled(part) and not part.problem else None for part in call
        )
        try:
            if executable is not None or not programs:
                programs.find(call.executable.text)
            for each in split_arguments(arguments or ""):
                local_argument(each, files)
            if folder and folder.strip():
                files.mapped_path(folder, is_folder=True)
        except Error as error:
            self._add(checked.place, error)
