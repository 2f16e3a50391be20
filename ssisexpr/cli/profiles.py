"""`--profile FILE.toml`: a command's options, kept in a file."""

from __future__ import annotations

import datetime as dt
import os
import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from ..connectors import Address, read_text
from ..errors import UsageError, show
from .groups import NamedValue
from .passwords import remember_passwords
from .reports import refusal_in_json

# The options that take a path, and those that take one after `NAME=`
_PATHS = {"output", "scripts", "var-file", "database", "config", "junit", "stubs"}
_NAMED_PATHS = {"source", "dest", "expect", "connection", "path", "table", "init"}

_PROFILE = "ssisexpr.profile"  # in a click context's `meta`, the file's path

profile_option = click.option(
    "--profile",
    metavar="FILE.toml",
    type=click.Path(exists=True, dir_okay=False),
    expose_value=False,
    callback=lambda ctx, param, path: ctx.meta.update({_PROFILE: path}),
    help="Take options from a file, by their long names. Those given here come first.",
)


def named_files(ctx: click.Context) -> list[Path]:
    """The files of those options of a command that the library never sees."""
    paths = ctx.meta.get(_PROFILE), ctx.params.get("var_file")
    return [Path(path) for path in paths if path]


class ProfiledCommand(click.Command):
    """A command with `profile_option`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given, _, _ = self.make_parser(ctx).parse_args(list(args))
        if isinstance(profile := given.get("profile"), str) and os.path.isfile(profile):
            with refusal_in_json(str(given.get("form"))):
                args = [*profile_arguments(Path(profile), self, given), *args]
            remember_passwords(args)
        return super().parse_args(ctx, args)


def profile_arguments(file: Path, command: click.Command, given: dict[str, Any]) -> Iterator[str]:
    """The arguments that a profile stands for, less what the command line has `given` itself."""
    options = {
        flag[2:]: option
        for option in command.params
        if isinstance(option, click.Option) and option.name != "profile"
        for flag in option.opts
        if flag.startswith("--")
    }
    for key, saved in _read(file).items():
        name = key.replace("_", "-")
        if (option := options.get(name)) is None:
            near = get_close_matches(name, options, 1)
            message = f"{file} sets {show(key)}, which is no option of {command.name}"
            hint = f"did you mean {near[0]}?" if near else None
            raise UsageError(message, code="bad-profile", hint=hint)
        own = given.get(option.name or "")
        texts = _texts(file, key, saved, option)
        if option.multiple and isinstance(option.type, NamedValue) and isinstance(own, list):
            taken = set(map(option.type.name_in, own)) - {None}
            texts = [text for text in texts if option.type.name_in(text) not in taken]
        elif not option.multiple and isinstance(own, str | bool):
            continue
        for text in texts:
            yield (
                f"--{name}" if option.is_flag else f"--{name}={_anchored(name, text, file.parent)}"
            )


def _read(file: Path) -> dict[str, Any]:
    content = read_text(file)
    try:
        return tomllib.loads(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = r"write a Windows path in single quotes: 'C:\Data=data'" if "\\" in content else None
        raise UsageError(f"{file} is not TOML: {error}", code="bad-profile", hint=hint) from None


def _texts(file: Path, key: str, saved: Any, option: click.Option) -> list[str]:
    values = saved if isinstance(saved, list) and option.multiple else [saved]
    if option.is_flag and isinstance(saved, bool):
        return [""] if saved else []
    if option.is_flag or not all(
        type(v) in (str, int, float, dt.date, dt.datetime) for v in values
    ):
        many = 'an array such as ["NAME=VALUE"]' if option.multiple else "one text or number"
        wanted = "true or false" if option.is_flag else many
        raise UsageError(f"{file}: {key} takes {wanted}", code="bad-profile")
    return [str(value) for value in values]


def _anchored(name: str, text: str, folder: Path) -> str:
    """An option's value, with its path taken from the profile's folder."""
    if name in _NAMED_PATHS:
        left, equals, right = text.partition("=") if "=" in text else ("", "", text)
        return left + equals + _from(folder, right)
    return _from(folder, text) if name in _PATHS else text


def _from(folder: Path, location: str) -> str:
    if embedded := re.fullmatch(r"((?:sqlite|tsql)[\w+]*:///)(?!:memory:|file:)(.+)", location):
        return embedded[1] + _from(folder, embedded[2])
    if location in ("", "-") or folder == Path() or Address.parse(location).kind == "database":
        return location
    return os.path.join(folder, location)
