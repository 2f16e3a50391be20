"""`--profile FILE.toml` and `--environment NAME`, which stand for further arguments."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..packages.run.profile import MERGED, Profile, not_replaced
from .options import option_group
from .passwords import remember_passwords
from .reports import refusal_in_json

_PROFILE = "ssisexpr.profile"  # in a click context's `meta`

profile_options = option_group(
    click.option(
        "--profile",
        metavar="FILE.toml",
        type=click.Path(exists=True, dir_okay=False),
        expose_value=False,
        help="Read options from a TOML file, under their long names. Options on the command "
        "line take precedence.",
    ),
    click.option(
        "--environment",
        metavar="NAME",
        expose_value=False,
        help="Apply an environment of the profile, or a build configuration of the project.",
    ),
)


def chosen_profile() -> Profile:
    """That of the running command. It is empty if the command was given none."""
    profile: Profile = click.get_current_context().meta.get(_PROFILE) or Profile()
    return profile


def named_files(ctx: click.Context) -> list[Path]:
    """The files of those options of a command that the library never sees."""
    return [Path(path) for path in (chosen_profile().file, ctx.params.get("var_file")) if path]


class ProfiledCommand(click.Command):
    """A command with `profile_options`."""

    other_keys: tuple[str, ...] = ()  # that a profile may have, though they are no options

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given, _, _ = self.make_parser(ctx).parse_args(list(args))
        file, environment = given.get("profile"), given.get("environment")
        with refusal_in_json(str(given.get("form"))):
            profile = ctx.meta[_PROFILE] = Profile.read(
                file if isinstance(file, str) and os.path.isfile(file) else None,
                environment if isinstance(environment, str) else None,
            )
            added = list(self._arguments(profile, given))
        remember_passwords(added)
        return super().parse_args(ctx, [*added, *args])

    def _arguments(self, profile: Profile, given: dict[str, Any]) -> Iterator[str]:
        """Those that a profile stands for, less what the command line has `given` itself."""
        options = {
            flag[2:]: option
            for option in self.params
            if isinstance(option, click.Option) and option.name != "profile"
            for flag in option.opts
            if flag.startswith("--")
        }
        profile.refuse_unknown_keys([*options, *self.other_keys], str(self.name))
        for key, saved in profile.settings.items():
            option = options[key]
            texts, own = _texts(profile, key, saved, option), given.get(option.name or "")
            if key in MERGED and isinstance(own, list):
                texts = not_replaced(key, texts, own)
            elif isinstance(own, str | bool | list):
                continue
            yield from (f"--{key}" if option.is_flag else f"--{key}={text}" for text in texts)


class ProjectCommand(ProfiledCommand):
    """A command whose profile may list packages."""

    other_keys = ("packages",)


def _texts(profile: Profile, key: str, saved: Any, option: click.Option) -> list[str]:
    if option.is_flag and isinstance(saved, bool):
        return [""] if saved else []
    if (
        option.is_flag
        or isinstance(saved, bool)
        or (isinstance(saved, list) and not option.multiple)
    ):
        many = 'an array such as ["NAME=VALUE"]' if option.multiple else "one string or number"
        wanted = "true or false" if option.is_flag else many
        raise UsageError(f"{profile.file}: {key} takes {wanted}", code="bad-profile")
    return saved if isinstance(saved, list) else [str(saved)]
