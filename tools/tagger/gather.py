"""Gathers terse text from Debian packages: commit subjects, ticket titles and one-line summaries.

    python -m tools.tagger.gather texts/

It needs apt-get and dpkg, and installs nothing. It writes PACKAGE.txt, one text a line, and the
package's notices as PACKAGE.copyright.
"""

import gzip
import html
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click


class Source(NamedTuple):
    files: str  # a pattern of paths under usr/share
    line: str  # a regular expression, whose group is one text


# All have permissive licences. A new one needs its notice in ssisexpr/terms/data/NOTICE.txt.
SOURCES = {
    "freebsd-manpages": Source("man/man*/*.gz", r'^\.Nd "?(.*?)"?$'),
    "libcurl4": Source("doc/*/changelog.gz", r"^- (.*)"),
    "libharfbuzz0b": Source("doc/*/changelog.gz", r"^Date: .*\n\n +(.*)"),
    "libuv1": Source("doc/*/changelog.gz", r"^\* (.*(?:\n  .*)*) \([^()]*\)$"),
    "python-dask-doc": Source("doc/*/html/_sources/changelog.*", r"^- +(.*?) \(:pr:"),
    "python-ipython-doc": Source("doc/*/html/_sources/whatsnew/github-*", r":gh\w+:`\d+`: (.*)"),
    "python-scipy-doc": Source("doc/*/html/release.*.html", r">#\d+</a>: (.*)</p>"),
}
WORDS = range(2, 15)
LEAST_SHARE_OF_LETTERS = 0.75


def texts_in(document: str, pattern: str) -> Iterator[str]:
    """The texts that are short, whole, and mostly words."""
    for found in re.findall(pattern, document, re.MULTILINE):
        words = html.unescape(re.sub(r"</?\w+[^<>]*>|`", "", found)).split()
        joined = "".join(words)
        is_wordy = sum(map(str.isalpha, joined)) >= LEAST_SHARE_OF_LETTERS * len(joined)
        if len(words) in WORDS and is_wordy and not re.search(r"\\|://|…$|\.\.\.$", joined):
            yield " ".join(words)


def unpack(package: str, folder: Path) -> Path:
    subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
    subprocess.run(["dpkg", "--extract", next(folder.glob("*.deb")), folder], check=True)
    return folder / "usr/share"


def read(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")


@click.command(help=__doc__)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def main(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for package, source in SOURCES.items():
        with tempfile.TemporaryDirectory() as folder:
            root = unpack(package, Path(folder))
            paths = sorted(path for path in root.glob(source.files) if not path.is_symlink())
            texts = dict.fromkeys(t for path in paths for t in texts_in(read(path), source.line))
            (output / f"{package}.txt").write_text("\n".join([*texts, ""]), encoding="utf-8")
            shutil.copy(root / "doc" / package / "copyright", output / f"{package}.copyright")


if __name__ == "__main__":
    main()
