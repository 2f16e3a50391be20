"""The `dtexec` command, which takes the options and gives the exit codes that schedulers use."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NoReturn

import click

from ..connectors import read_text
from ..errors import Error, UnsupportedError, UsageError, show
from ..packages.runtime.configuring import Setting, read_configuration_file
from ..packages.runtime.package_options import PackageOptions
from .execute import package_options, run_options
from .executing import execute, prepared
from .feedback import note
from .groups import refuse_repeats
from .messages import say
from .profiles import ProfiledCommand
from .reports import refusal_in_json

FAILED, CANCELLED, NOT_FOUND, NOT_LOADED, BAD_COMMAND = 1, 3, 4, 5, 6

# An option may be cut to its capitals. A colon marks one that takes a value.
_OPTIONS = """
    File: PROJect: PACKage: SET: CONNection: CONFigfile: COMmandfile: REPorting: CHECKPointing:
    VAlidate Warnaserror X86 Maxconcurrent: DEcrypt: SUmmary CONSolelog: CHECKFile: REStart: REM:
    SQl: Dts: ISServer: SERver: PARameter: ENVreference: User: Password: Logger: VLog: DUMP:
    DUMPONERROR VERIFYBuild: VERIFYPackageid: VERIFYSigned VERIFYVersionid: CALLERINFO:
""".split()  # noqa: SIM905
_FOLLOWED = "file project package reporting checkpointing validate warnaserror"
# These change no result here.
_IDLE = "x86 maxconcurrent decrypt summary consolelog checkfile rem dump dumponerror callerinfo"
_ON_A_SERVER = ("sql", "dts", "isserver", "server", "parameter", "envreference", "user", "password")
_WORD = re.compile(r'(?:"(?:[^"]|"")*"|[^\s"])+')


@dataclass
class _Command:
    values: dict[str, str] = field(default_factory=dict)  # of the options that take one, by name
    settings: list[Setting] = field(default_factory=list)
    own: list[str] = field(default_factory=list)  # the arguments that are `exec`'s


@click.command("dtexec", cls=ProfiledCommand)
@run_options
def _own_options(**given: Any) -> dict[str, Any]:
    return given


def _bad(message: str, hint: str | None = None) -> UsageError:
    return UsageError(message, code="bad-option", hint=hint)


def _option(argument: str) -> tuple[str, bool]:
    """The option's whole name, and whether it takes a value."""
    typed, found = argument[1:].lower(), []
    for spelling in _OPTIONS if argument.startswith(("/", "-")) else ():
        name = spelling.rstrip(":").lower()
        least = len(spelling.rstrip(ascii_lowercase + ":"))
        if name.startswith(typed) and len(typed) >= least:
            found.append((name, spelling.endswith(":")))
    if not found:
        raise _bad(f"{show(argument.partition(';')[0])} is no option of dtexec")
    return min(found, key=lambda option: len(option[0]))


def _unquoted(text: str) -> str:
    """A scheduler's own layer of quotes often reaches dtexec, as in `\\"a b\\"`."""
    found = re.fullmatch(r'\\?"(.*?)\\?"', text, re.DOTALL)
    return found[1].replace('""', '"') if found else text


def _pair(name: str, value: str) -> tuple[str, str]:
    for text in (value, _unquoted(value)):
        if found := re.fullmatch(r'(\\?"[^"]*"|[^;"]+);(.*)', text, re.DOTALL):
            return _unquoted(found[1]), _unquoted(found[2])
    raise _bad(f"/{name} takes NAME;VALUE")


def _from_file(path: str) -> list[str]:
    return _WORD.findall(read_text(path))


def _read(arguments: Iterator[str], command: _Command, *, is_in_file: bool = False) -> _Command:
    options = (each for each in _own_options.params if isinstance(each, click.Option))
    takes_value = {flag: not option.is_flag for option in options for flag in option.opts}
    for argument in arguments:
        if argument.startswith("--") or argument == "-o":
            command.own.append(argument)
            command.own += [next(arguments, "")] if takes_value.get(argument) else []
            continue
        name, has_value = _option(argument)
        if (value := next(arguments, None) if has_value else "") is None:
            raise _bad(f"/{name} takes a value")
        if name == "set":
            command.settings.append(Setting(*_pair(name, value)))
        elif name == "connection":
            connection, text = _pair(name, value)
            path = rf"\Package.Connections[{connection}].ConnectionString"
            command.settings.append(Setting(path, text))
        elif name == "configfile":
            command.settings += read_configuration_file(Path(_unquoted(value)))
        elif name == "commandfile" and not is_in_file:
            _read(iter(_from_file(_unquoted(value))), command, is_in_file=True)
        elif name in command.values and name not in _IDLE.split():
            raise _bad(f"/{name} is given twice")
        else:
            command.values[name] = _unquoted(value)
    return command


def _package_path(values: dict[str, str]) -> str:
    if on_server := [name for name in _ON_A_SERVER if name in values]:
        hint = "export the package, and name it with /File, or with /Project and /Package"
        raise UnsupportedError(f"/{on_server[0]} is for a package on a server", hint=hint)
    if "file" in values and not values.keys() & {"project", "package"}:
        return values["file"]
    if values.keys() & {"file", "project", "package"} != {"project", "package"}:
        raise _bad("name the package with /File, or with /Project and /Package")
    return f"{values['project']}#{values['package']}"


def _with_dtexecs(options: PackageOptions, command: _Command) -> PackageOptions:
    values = command.values
    for name in sorted(values.keys() - {*_FOLLOWED.split(), *_IDLE.split()}):
        if (name, values[name].lower()) != ("restart", "deny"):
            raise UnsupportedError(f"/{name} is not followed")
    if (checkpointing := values.get("checkpointing", "on").lower()) not in ("on", "off"):
        raise _bad("/checkpointing takes on or off")
    if not re.fullmatch(r"[NEWICDPV]+(;.*)?", values.get("reporting", "E"), re.IGNORECASE):
        raise _bad("/reporting takes some of the letters EWICDP, or V or N")
    checkpoints = options.checkpoints and checkpointing == "on"
    return replace(options, set=[*options.set, *command.settings], checkpoints=checkpoints)


def _exit(error: Error, status: int) -> NoReturn:
    say(error.render())
    sys.exit(status)


@click.command(
    "dtexec",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
    options_metavar="",
)
@click.argument("arguments", metavar="/File PACKAGE [OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def dtexec_command(arguments: tuple[str, ...]) -> None:
    """Run a whole package, with the options and exit codes of dtexec.

    It follows /File, /Project, /Package, /Set, /Connection, /ConfigFile, /CommandFile, /Validate,
    /WarnAsError, /Reporting and /CheckPointing. It also takes the options of exec, such as
    --profile, which say where the package's folders and databases are.

    \b
    Exit status:
      0 success   1 failure   3 cancelled   4 no such package
      5 not loadable, or unsupported        6 a bad command line, or something lacking
    """
    try:
        command = _read(iter(arguments), _Command())
        path = _package_path(command.values)
        refuse_repeats(click.Context(_own_options), command.own)
        with _own_options.make_context("dtexec", command.own, click.get_current_context()) as own:
            given = _own_options.invoke(own)
        loader, form, junit = given.pop("loader"), given.pop("form"), given.pop("junit")
        options = _with_dtexecs(package_options(given), command)
    except click.UsageError as error:
        _exit(_bad(error.format_message()), BAD_COMMAND)
    except Error as error:
        _exit(error, NOT_LOADED if isinstance(error, UnsupportedError) else BAD_COMMAND)
    levels = command.values.get("reporting", "EWP").partition(";")[0].upper()
    form = {"N": "none", "E": "errors"}.get(levels, form) if form == "text" else form
    if "warnaserror" in command.values:
        note("SSIS's validation is not imitated, so /WarnAsError meets no warning")
    try:
        with refusal_in_json(form):
            execution = prepared(loader.one(path), options, junit)
        validates = "validate" in command.values
        succeeded = execute(execution, form=form, junit=junit, only_validates=validates)
    except KeyboardInterrupt:
        sys.exit(CANCELLED)
    except Error as error:
        _exit(error, _status(error, path))
    sys.exit(0 if succeeded else FAILED)


def _status(error: Error, path: str) -> int:
    if error.code == "no-package" or not os.path.exists(path.partition(".ispac#")[0]):
        return NOT_FOUND
    if error.code == "timeout":
        return CANCELLED
    return BAD_COMMAND if isinstance(error, UsageError) else NOT_LOADED
