"""The `dtexec` command, which takes the options and gives the exit codes that schedulers use."""

from __future__ import annotations

import ntpath
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ..connectors import read_text
from ..dataclass import dataclass
from ..errors import Error, InputError, UnsupportedError, UsageError
from ..options import Option
from ..packages.controlflow.configurations import PropertySetting, read_configuration_file
from ..packages.dtsx.document import number
from ..packages.resources.files.local_paths import LocalPaths
from ..packages.resources.files.windows_paths import folded, path_parts
from ..packages.run.catalog import catalog_package, read_parameters
from ..packages.run.options import FilePath, RunOptions
from ..packages.variables.loaded_package import LoadedPackage
from .dtexec_syntax import (
    Switch,
    bad_command,
    pairs,
    read_options,
    unquoted,
    without_quotes,
    words_of,
)
from .exec import package_run_options
from .groups import refuse_repeats
from .messages import clicks_message, say
from .package_options import refuse_url
from .package_run import execute, prepared
from .passwords import remember_passwords
from .profiles import ProjectCommand, chosen_profile, named_files
from .reports import refusal_in_json
from .run_support import run_options

FAILED, CANCELLED, NOT_FOUND, NOT_LOADED, BAD_COMMAND = 1, 3, 4, 5, 6

_STATUSES = {"no-package": NOT_FOUND, "timeout": CANCELLED, "interrupted": CANCELLED}
_MOST_COMMAND_FILES = 100
_FOLLOWED = """
    file project package set connection configfile reporting validate checkpointing restart
    checkfile maxconcurrent isserver server parameter envreference
"""
_IDLE = "x86 decrypt summary consolelog rem dump dumponerror callerinfo"  # they change no result
_ON_A_SERVER = ("sql", "dts", "server", "user", "password")
_NAMINGS = ({"file"}, {"project", "package"}, {"isserver"}, {"isserver", "project"})
# The values of each option on checkpoints, with its default first, and whether a run may resume
_RESUMES = {
    "checkpointing": {"on": True, "off": False},
    "restart": {"force": True, "ifpossible": True, "deny": False},
}


@click.command("dtexec", cls=ProjectCommand)
@package_run_options
def _execs_options(**given: Any) -> dict[str, Any]:
    return given


@dataclass
class _Command:
    options: list[Switch]  # from left to right
    files: list[tuple[str, Path]] = field(default_factory=list)  # those that dtexec's options name

    @property
    def values(self) -> dict[str, str]:
        """Of dtexec's own options, by name. Of a repeated one, the last wins."""
        own = (each for each in self.options if not each.is_execs)
        return {each.name: unquoted(each.value or "").strip() for each in own}

    def file(self, saved: str, mapped: Mapping[str, FilePath]) -> Path:
        self.files.append((saved, found := _local_file(saved, mapped)))
        return found

    def execs_context(self) -> click.Context:
        own = (each for each in self.options if each.is_execs)
        arguments = [word for each in own for word in each if word is not None]
        if (environment := self.values.get("envreference")) is not None:
            arguments.append(f"--environment={environment}")
        refuse_repeats(click.Context(_execs_options), arguments)
        return _execs_options.make_context("dtexec", arguments, click.get_current_context())


def _read(arguments: Sequence[str]) -> list[Switch]:
    known = (each for each in _execs_options.params if isinstance(each, click.Option))
    return list(read_options(arguments, {f for o in known if not o.is_flag for f in o.opts}))


def _with_command_files(options: list[Switch]) -> _Command:
    """The options of each file stand in its place. Any `--path` met so far can lead to it."""
    command = _Command(options)
    while option := next((each for each in options if each.name == "commandfile"), None):
        mapped = command.execs_context().params["mapped"]
        file = command.file(unquoted(option.value or ""), mapped)
        if len(command.files) > _MOST_COMMAND_FILES:
            raise bad_command(
                f"the command file {file} includes itself, or too many other command files"
            )
        words = words_of(read_text(file), str(file))
        remember_passwords(list(map(unquoted, words)))
        at = options.index(option)
        options[at : at + 1] = map(_as_from_a_shell, _read(words))
    return command


def _as_from_a_shell(option: Switch) -> Switch:
    """Nothing has taken the quotes off `exec`'s options in a command file."""
    if not option.is_execs:
        return option
    return Switch(without_quotes(option.name), option.value and without_quotes(option.value))


def _local_file(saved: str, mapped: Mapping[str, FilePath]) -> Path:
    """A path of this machine as it is, and a Windows path where `--path` leads it."""
    refuse_url(saved)
    if os.path.exists(saved) or not saved.strip():
        return Path(saved)
    parts = path_parts(saved)
    roots = {folded(path_parts(each)): Path(local) for each, local in mapped.items()}
    for length in range(len(parts), 0, -1):
        if root := roots.get(folded(parts[:length])):
            return LocalPaths().inside(root, parts[length:], saved)
    if re.match(r"[A-Za-z]:|\\\\", saved):
        hint = f"map its folder with {Option('paths', {ntpath.dirname(saved): 'FOLDER'})}"
        raise InputError(f"there is no {saved} on this machine", code="unmapped-path", hint=hint)
    return Path(saved.replace("\\", "/"))


def _refuse_unfollowed(values: Mapping[str, str]) -> None:
    ignored = "server" if "isserver" in values else None
    if on_server := [name for name in _ON_A_SERVER if name in values and name != ignored]:
        hint = "export the package, and name it with /File, or with /Project and /Package"
        raise UnsupportedError(f"/{on_server[0]} is for a package on a server", hint=hint)
    if values.keys() & {"file", "project", "package", "isserver"} not in _NAMINGS:
        message = "name the package with /File, with /Project and /Package, or with /ISServer"
        raise bad_command(message)
    if not re.fullmatch(r"(?i)([EWICDP]+|V|N)(;.*)?", values.get("reporting", "E")):
        raise bad_command("/reporting takes some of the letters EWICDP, or V or N alone")
    # Tasks run one at a time here, which every limit allows.
    if not re.fullmatch(r"-1|[0-9]+", values.get("maxconcurrent", "1")):
        raise bad_command("/maxconcurrent takes a number of tasks, or -1")
    if "warnaserror" in values:
        message = (
            "/WarnAsError is not supported, because SSIS's validation warnings cannot be predicted"
        )
        raise UnsupportedError(
            message,
            hint="leave it out; to fail on ssisexpr's own warnings, run ssisexpr check --strict",
        )
    for name in sorted(values.keys() - {*_FOLLOWED.split(), *_IDLE.split()}):
        raise UnsupportedError(f"/{name} is not supported")


def _denies_checkpoints(command: _Command) -> bool:
    """Both options set CheckpointUsage, so the last one decides. Resuming is refused."""
    last = None
    for option in (each for each in command.options if each.name in _RESUMES):
        choices = _RESUMES[option.name]
        value = unquoted(option.value or "").strip().lower() or next(iter(choices))
        if value not in choices:
            raise bad_command(f"/{option.name} takes {' or '.join(choices)}")
        last = option.name, value
    if last and _RESUMES[last[0]][last[1]]:
        message = f"/{last[0]} {last[1]} resumes from a checkpoint file, which is not supported"
        raise UnsupportedError(message, hint="/CheckPointing off runs the package from its start")
    return last is not None


def _only_pair(option: Switch, left: str) -> tuple[str, str]:
    pair, *others = pairs(option)
    if others:
        hint = f"give /{option.name.title()} once for each"
        raise bad_command(f"/{option.name} takes one {left};VALUE", hint)
    return pair


def _package_path(command: _Command, mapped: Mapping[str, FilePath]) -> str:
    values = command.values
    saved = values.get("file", values.get("project"))
    file = None if saved is None else str(command.file(saved, mapped))
    if "isserver" not in values:
        return f"{file}#{values['package']}" if "package" in values else str(file)
    if not (near := [file] if file else chosen_profile().packages):
        hint = "give /Project, or a --profile that lists the project's packages"
        raise bad_command(
            "/ISServer names a package, but the location of its project was not given", hint
        )
    return catalog_package(values["isserver"], near)


def _settings(command: _Command, mapped: Mapping[str, str]) -> Iterator[PropertySetting]:
    for option in command.options:
        if option.name == "set":
            yield PropertySetting(*_only_pair(option, "PATH"))
        elif option.name == "connection":
            for name, text in pairs(option):
                yield PropertySetting(rf"\Package.Connections[{name}].ConnectionString", text)
        elif option.name == "configfile":
            yield from read_configuration_file(command.file(unquoted(option.value or ""), mapped))


def _refuse_resuming(package: LoadedPackage, options: RunOptions, file: str | None) -> None:
    if file and options.checkpoints and number(package.saved.root.settings.get("CheckpointUsage")):
        message = "/checkfile names a checkpoint file to resume from, which is not supported"
        raise UnsupportedError(message, hint="/CheckPointing off runs the package from its start")


@click.command(
    "dtexec",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
    options_metavar="",
)
@click.argument("arguments", metavar="/File PACKAGE [OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def dtexec_command(arguments: tuple[str, ...]) -> None:
    """Run a whole package, with the switches and exit codes of dtexec.

    It follows /File, /Project, /Package, /Set, /Connection, /ConfigFile, /CommandFile,
    /CheckPointing off and /Restart deny, and the catalog's /ISServer, /Parameter and /Envreference.
    /Validate makes the preflight check, runs no task and changes no database. /Reporting N prints
    no report and no progress, and /Reporting E prints only errors. Switches for msdb, the package
    store, logging and verifying are refused.

    It also takes the options of exec, such as --profile, which say where the package's folders and
    databases are.

    \b
    Exit status:
      0  The package succeeded.
      1  The package failed.
      3  Ctrl-C, SIGTERM or --timeout cancelled the run.
      4  The package was not found.
      5  The package cannot be loaded, or is unsupported.
      6  The command line is wrong or lacks something.

    \b
    Example:
      ssisexpr dtexec /File Nightly.dtsx /Reporting E --profile night.toml
    """
    try:
        sys.exit(0 if _run(arguments) else FAILED)
    except KeyboardInterrupt:
        sys.exit(CANCELLED)


def _run(arguments: Sequence[str]) -> bool:
    is_json = "--format=json" in arguments or ("--format", "json") in pairwise(arguments)
    with _exiting("json" if is_json else "text", BAD_COMMAND):
        typed = _read(arguments)
        if any(each.name == "help" for each in typed):
            click.echo(click.get_current_context().get_help())
            return True
        command = _with_command_files(typed)
        with command.execs_context() as context:
            given = _execs_options.invoke(context)
    loader, form, junit = given.pop("loader"), given.pop("form"), given.pop("junit")
    values = command.values
    with _exiting(form, BAD_COMMAND):
        _refuse_unfollowed(values)
        refuse_url(junit)
        given["no_checkpoints"] |= _denies_checkpoints(command)
        parameters = (each for each in command.options if each.name == "parameter")
        variables, connections = read_parameters(_only_pair(each, "NAME") for each in parameters)
        earlier = {name: value for name, value in loader.variables.items() if name not in variables}
        loader = replace(loader, variables=earlier | variables)
        given["set"] = [*given["set"], *connections, *_settings(command, given["mapped"])]
        options = run_options(given, [*named_files(context), *(f for _, f in command.files)])
    with _exiting(form, NOT_FOUND):
        file = _package_path(command, options.paths)
    is_there = os.path.exists(re.sub(r"(?is)(?<=\.ispac)#.*", "", file))
    with _exiting(form, NOT_LOADED if is_there else NOT_FOUND):
        package = loader.one(file)
        _refuse_resuming(package, options, values.get("checkfile"))
        execution = prepared([package], options, junit)
        for saved, _ in command.files:  # so that a `--path` for these alone counts as used
            if path_parts(saved):
                execution.context.files.is_mapped(saved)
    levels = values.get("reporting", "EWP").partition(";")[0].upper()
    form = {"N": "none", "E": "errors"}.get(levels, form) if form == "text" else form
    with _exiting("text", NOT_LOADED):  # the report of a run has its refusal
        return execute(execution, form=form, junit=junit, only_validates="validate" in values)


@contextmanager
def _exiting(form: str, otherwise: int) -> Iterator[None]:
    """An error within ends the command, with the status of its kind or else with `otherwise`."""
    try:
        with refusal_in_json(form):
            try:
                yield
            except click.UsageError as error:
                raise bad_command(clicks_message(error)) from None
    except Error as error:
        say(error.render())
        if error.code in _STATUSES:
            sys.exit(_STATUSES[error.code])
        if isinstance(error, UnsupportedError):
            sys.exit(NOT_LOADED)
        sys.exit(BAD_COMMAND if isinstance(error, UsageError) else otherwise)
