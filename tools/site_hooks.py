"""A MkDocs hook, for the one place where its Markdown differs from GitHub's."""

import re


def on_page_markdown(markdown: str, **_: object) -> str:
    """In a table, GitHub needs a backslash before a bar even in code. MkDocs would show it."""

    def unescaped(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda code: code[0].replace("\\|", "|"), row[0])

    return re.sub(r"(?m)^ *\|.*", unescaped, markdown)
