"""Finds Mono, and builds our own C# into the user's cache when it is first needed."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from ...connectors.oserrors import naming_os_errors
from ...errors import ResourceError, UsageError

MONO = Path("/usr/bin/mono")
LIBRARY_FOLDER, CECIL_FOLDER = Path("/usr/lib/mono/4.5"), Path("/usr/lib/mono-cecil")

# The libraries that a script may use, each with the Debian package that brings it
LIBRARIES = {
    **dict.fromkeys(("mscorlib", "System", "System.Core", "System.Xml"), "mono-mcs"),
    "Microsoft.CSharp": "libmono-microsoft-csharp4.0-cil",
    **dict.fromkeys(("System.Data", "System.Numerics"), "libmono-system-data4.0-cil"),
    "System.Data.DataSetExtensions": "libmono-system-data-datasetextensions4.0-cil",
    **dict.fromkeys(
        ("System.IO.Compression", "System.IO.Compression.FileSystem"),
        "libmono-system-io-compression-filesystem4.0-cil",
    ),
    "System.Net.Http": "libmono-system-net-http4.0-cil",
    "System.Runtime.Serialization": "libmono-system-runtime-serialization4.0-cil",
    **dict.fromkeys(
        ("System.Web", "System.Web.Extensions"), "libmono-system-web-extensions4.0-cil"
    ),
    "System.Xml.Linq": "libmono-system-xml-linq4.0-cil",
}
_MCS = LIBRARY_FOLDER / "mcs.exe"
_CECIL = [CECIL_FOLDER / f"Mono.Cecil{part}.dll" for part in ("", ".Mdb", ".Rocks")]
_NEEDED = {
    **dict.fromkeys((MONO, _MCS), "mono-mcs"),
    **dict.fromkeys(_CECIL, "libmono-cecil-cil"),
    LIBRARY_FOLDER / "I18N.West.dll": "libmono-i18n-west4.0-cil",
    **{LIBRARY_FOLDER / f"{name}.dll": package for name, package in LIBRARIES.items()},
}

_SOURCES = Path(__file__).parent / "csharp"
# Each assembly, with the folders of its sources and what it refers to
_ASSEMBLIES: dict[str, tuple[tuple[str, ...], list[str | Path]]] = {
    "Framework.dll": (
        ("wire", "framework"),
        ["System.Data", "System.IO.Compression", "System.Numerics", "System.Xml.Linq"],
    ),
    "Host.exe": (("host",), ["Framework.dll", "System.Data"]),
    "Compiler.exe": (("wire", "compiler"), [_MCS, *_CECIL]),
}


def missing_packages() -> list[str]:
    return list(dict.fromkeys(package for path, package in _NEEDED.items() if not path.exists()))


def lacks_packages(packages: list[str]) -> UsageError:
    hint = f"on Debian or Ubuntu: apt-get install {' '.join(packages)}"
    message = "running a script needs Mono and bubblewrap, but they are not fully installed"
    return UsageError(message, code="no-sandbox", hint=hint)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "ssisexpr"


def built_assemblies() -> Path:
    """The folder that holds them. No script of the user's is ever kept there."""
    sources = sorted(_SOURCES.rglob("*.cs"))
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()
    folder = cache_folder() / f"scripts-{digest[:16]}"
    if not folder.is_dir():
        with naming_os_errors("write", f"the cache {folder.parent}, which XDG_CACHE_HOME can move"):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                (building := Path(scratch, "built")).mkdir()
                for name in _ASSEMBLIES:
                    _build(name, building)
                with suppress(OSError):  # another run has been faster
                    building.rename(folder)
    return folder


def _build(name: str, folder: Path) -> None:
    parts, references = _ASSEMBLIES[name]
    sources = sorted(path for part in parts for path in (_SOURCES / part).rglob("*.cs"))
    target = "library" if name.endswith(".dll") else "exe"
    options = [f"-out:{name}", f"-target:{target}", "-optimize", "-warn:0", "-codepage:utf8"]
    command = [MONO, _MCS, *options, *(f"-r:{each}" for each in references), *sources]
    done = subprocess.run(list(map(str, command)), cwd=folder, env={}, capture_output=True)
    if done.returncode:
        said = (done.stderr + done.stdout).decode(errors="replace").strip()
        raise ResourceError(f"Mono cannot build {name}: {said}", code="no-sandbox")
