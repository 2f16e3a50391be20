"""Builds the extension modules and the parser's tables. The metadata is in pyproject.toml.

SSISEXPR_BUILD takes any of these, separated by commas:
  strict    warnings in csrc/ are errors
  sanitize  AddressSanitizer and UBSan, and allocations that tests can make fail
  portable  the scalar paths, in place of SSE2, NEON and compiler built-ins
  coverage  counts for gcov
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from lark import Lark
from lark.parsers.lalr_analysis import Shift
from setuptools import Extension, setup

SWITCHES = set(filter(None, os.environ.get("SSISEXPR_BUILD", "").split(",")))
MACHINE = "ssisexpr._native.machine"
FAULTS = "csrc/base/allocation_faults.c"


def files(*patterns: str) -> list[str]:
    return sorted(path.as_posix() for pattern in patterns for path in Path().glob(pattern))


def extension(name: str, sources: list[str], depends: list[str]) -> Extension:
    """The Cython module `name`, linked with the C files `sources`."""
    if sys.platform == "win32":
        compile_flags, link_flags = ["/std:c11", "/O2", "/fp:precise"], []
    else:
        # A fused multiply-add would change the last bit of a float between processors.
        compile_flags = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fvisibility=hidden"]
        compile_flags += ["-funroll-loops"] if name == MACHINE and not SWITCHES else []
        link_flags = ["-lm"]
    macros = [("SX_PORTABLE", "1")] if "portable" in SWITCHES else []
    if "strict" in SWITCHES:
        compile_flags += ["-Wall", "-Wextra", "-Werror"]
    if "sanitize" in SWITCHES:
        sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        compile_flags += [*sanitizers, "-O1", "-g", "-fno-wrapv", "-UNDEBUG"]
        link_flags += sanitizers
    if "coverage" in SWITCHES:
        compile_flags += ["--coverage", "-fprofile-update=atomic", "-O0"]
        link_flags += ["--coverage"]
    if SWITCHES & {"sanitize", "coverage"}:
        macros += [("SX_ALLOCATION_FAULTS", "1")]
        sources = [*sources, FAULTS]
    return Extension(
        name,
        [name.replace(".", "/") + ".pyx", *sources],
        depends=[*files("csrc/base/*.h"), *depends],
        include_dirs=["csrc"],
        define_macros=macros,
        extra_compile_args=compile_flags,
        extra_link_args=link_flags,
    )


def write_parser_table(module: str, *grammars: str) -> None:
    """Writes Lark's LALR table for `grammars` as plain data, so that parsing needs no Lark.

    STATES maps each state's symbols to a state to shift to, or to `~n` to reduce by RULES[n]. A
    rule is its symbol, its length, the places of the parts that are kept, and the method of the
    builder that takes them. It has no method if it only passes its one part on.
    """
    folder = Path("ssisexpr/syntax")
    text = "\n".join((folder / name).read_text("utf-8") for name in grammars)
    lark = Lark(text, parser="lalr", lexer="basic", start="expression")
    table = lark.parse_interactive("").parser_state.parse_conf

    # Lark's own numbers change from run to run, so states are numbered as they are reached.
    reached, states = [table.start_state], []
    for state in reached:
        states.append(actions := {})
        for symbol, (action, target) in sorted(table.states[state].items()):
            if action is Shift and target not in reached:
                reached.append(target)
            number = reached.index(target) if action is Shift else ~lark.rules.index(target)
            actions[str(symbol)] = number

    rules = []
    for rule in lark.rules:
        parts = rule.expansion
        kept = tuple(at for at, part in enumerate(parts) if not (part.is_term and part.filter_out))
        symbol, passes_on = str(rule.origin.name), rule.options.expand1 and len(kept) == 1
        method = str(rule.alias or ("" if passes_on else symbol))
        rules.append((symbol, len(parts), kept, method))

    lines = [
        f'"""Written by setup.py from {" and ".join(grammars)}."""',
        f"ACCEPT = {reached.index(table.end_state)}",
        f"RULES = {rules}",
        f"STATES = {states}",
    ]
    (folder / f"{module}.py").write_text("\n".join(lines) + "\n", "utf-8")


write_parser_table("grammar_table", "grammar.lark")
write_parser_table("foreign_table", "grammar.lark", "foreign.lark")

EXTENSIONS = [
    extension(
        MACHINE,
        [
            path
            for path in files("csrc/base/*.c", "csrc/vm/*.c", "csrc/arrow/*.c")
            if path != FAULTS
        ],
        files("csrc/*.def", "csrc/[akv]*/*.h", "csrc/kernels/*.c", "csrc/tables/*"),
    ),
    extension("ssisexpr._native.keys", [], []),
    extension("ssisexpr._native.delimited", files("csrc/rows/*.c"), files("csrc/rows/*.h")),
    extension("ssisexpr._native.storage", [], []),
    *(
        extension(
            f"ssisexpr.terms.{Path(path).stem}",
            [],
            files("csrc/terms/**/*.h", "csrc/tables/words.*"),
        )
        for path in files("ssisexpr/terms/*.pyx")
    ),
]

setup(
    ext_modules=cythonize(
        EXTENSIONS, build_dir="build/cython", compiler_directives={"language_level": 3}
    ),
    # The checked builds share an object file, so only the plain one compiles modules side by side.
    options={"build_ext": {"parallel": not SWITCHES}},
)
