"""The words and signs of a query, told apart from its strings, quoted names and comments."""

import re

# Group 1 is a word or a sign, and is empty for the rest.
SQL_TOKEN = re.compile(
    r"""--[^\n]*+ | /\*.*?(?:\*/|\Z) | '[^']*+'? | "[^"]*+"? | \[[^\]]*+\]? | ([\w@\#$]++|\S)""",
    re.VERBOSE | re.DOTALL,
)
