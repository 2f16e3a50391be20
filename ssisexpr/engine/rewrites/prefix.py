"""LEFT(UPPER(text), 3) == "ABC" looks at three characters, and changes the case of none.

The casing may stand inside or outside, or be absent, and SUBSTRING(text, 1, 3) is as LEFT.
UPPER(text) == "ABC" is the same test, of the whole text.
"""

from ...checker.tree import Node
from .patterns import ascii_text, fixed, fixed_slice, negated_if, without_casing

_LONGEST = 16
_WHOLE_TEXT = 4  # in the kernel's option, beside the casing


def rewrite(node: Node) -> Node | None:
    start, wanted = node.args if fixed(node.args[1]) is not None else reversed(node.args)
    if node.value not in ("==", "!=") or not (prefix := ascii_text(wanted, _LONGEST)):
        return None
    start, casing = without_casing(start, prefix)
    if fixed_slice(start) == (0, len(prefix)):
        text, option = (start.args[0], casing) if casing else without_casing(start.args[0], prefix)
    elif casing:
        text, option = start, casing | _WHOLE_TEXT
    else:
        return None
    test = Node("starts_with", node.type, node.span, (text, wanted), option)
    return negated_if(node.value == "!=", test)
