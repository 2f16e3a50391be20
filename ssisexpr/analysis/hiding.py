"""Saved settings that no description covers, made fit to show."""

from __future__ import annotations

import re

from ..packages.variables.loaded_package import LoadedPackage
from ..packages.variables.masking import MASK
from ..packages.variables.secret_places import is_secret_name

# The designer names each connection's application after the package and an id.
_APPLICATION_NAME = re.compile(r"""Application Name=(?:SSIS-[^;]*|(["'])SSIS-.*?\1);?""", re.I)


def shown_setting(package: LoadedPackage, name: str, text: str) -> str:
    """A setting's name can tell that all of it is a secret. A flag or a small number is none."""
    is_secret = is_secret_name(name, text) or name.lower() == "arguments"
    is_plain = text.lower() in ("", "true", "false", "0", "-1", "1")
    if is_secret and not is_plain and not package.masker.reveals:
        return MASK
    return package.masker.text(text)


def without_application_name(connection_string: str) -> str:
    return _APPLICATION_NAME.sub("", connection_string)


def unescaped(text: str) -> str:
    """Delimiters are saved as `_x000D__x000A_`, and shown as `\\r\\n`."""

    def character(found: re.Match[str]) -> str:
        one = chr(int(found[1], 16))
        return one if one.isprintable() and one != " " else repr(one)[1:-1].replace(" ", "space")

    return re.sub("_x([0-9A-Fa-f]{4})_", character, text)
