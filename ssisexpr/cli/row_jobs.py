"""What `derive`, `filter` and `split` share: they evaluate expressions on rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import click

from .. import jobs
from ..errors import UsageError, show
from ..expression.settings import Setting, read_variables
from .feedback import run_job
from .messages import say
from .options import evaluation_options, option_group
from .row_options import fault_options, reading_options, writing_options

input_argument = click.argument("address", metavar="INPUT")
job_options = option_group(fault_options, evaluation_options, reading_options, writing_options)


def run_expression_job(
    job: Callable[..., jobs.Summary],
    *arguments: Any,
    variables: tuple[Setting, ...],
    **options: Any,
) -> None:
    values = read_variables(variables, options["locale"])
    run_job(job, *arguments, variables=values, warn=say, **options)


def by_unique_name(pairs: Iterable[tuple[str, str]], noun: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, value in pairs:
        if name in named:
            raise UsageError(f"the {noun} {show(name)} is named twice", code=f"duplicate-{noun}")
        named[name] = value
    return named
