"""An evaluation laid out part by part."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from ..dataclass import dataclass
from ..dtypes.types import SsisType, T
from ..errors import Span, clip, display_width
from ..faults import Fault
from ..syntax.display import display
from .tree import Node, post_order

_TEXT_WIDTH = 48
_VALUE_WIDTH = 60
_LEVELS_DRAWN = 20


class Evaluated(Protocol):
    """What the engine found for one node."""

    @property
    def value(self) -> Any: ...

    @property
    def fault(self) -> Fault | None: ...


class Part(NamedTuple):
    """One subexpression in an `Explanation`.

    - `depth` is its level in the tree, which is 0 for the whole expression.
    - `span` is its position in the source, and `text` is that source, shortened if it is long.
    - `type` is its SSIS type.
    - `status` says whether it gave a value, was skipped or failed.
    - `value` is its value, or None if it is NULL or gave no value.
    - `note` is empty unless the NULL, the error or a truncation first arose in this part.
    """

    depth: int
    span: Span
    text: str  # shortened, if it is long
    type: SsisType
    status: Literal["value", "skipped", "failed"]
    value: Any
    note: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """The type and value of every part of an expression on one row. It prints as a tree.

    `parts` lists the subexpressions, with each one before those that it contains.
    """

    parts: tuple[Part, ...]

    @property
    def failed(self) -> bool:
        """True if evaluating the row would raise an error."""
        return any(part.note.startswith(("error", "truncation")) for part in self.parts)

    def __str__(self) -> str:
        rows = [
            (guide + part.text, str(part.type), _shown(part), part.note and f"<- {part.note}")
            for guide, part in zip(_guides(self.parts), self.parts, strict=True)
        ]
        first, second = (max(display_width(row[column]) for row in rows) for column in (0, 1))
        return "\n".join(
            f"{text}{' ' * (first - display_width(text))}  {of:{second}}  {value}  {note}".rstrip()
            for text, of, value, note in rows
        )

    __repr__ = __str__


def _shown(part: Part) -> str:
    return display(part.value, part.type, _VALUE_WIDTH) if part.status == "value" else part.status


def _guides(parts: tuple[Part, ...]) -> list[str]:
    """The lines of the tree to the left of each part."""
    guides: list[str] = []
    continues: list[bool] = []  # for each depth, whether a later sibling follows
    for part in reversed(parts):
        del continues[part.depth :]
        continues += [False] * (part.depth - len(continues))
        lines = "".join("│  " if more else "   " for more in continues[-_LEVELS_DRAWN:-1])
        guides.append(lines + ("├─ " if continues[-1] else "└─ ") if part.depth else "")
        continues[-1:] = [True]
    return guides[::-1]


def explain(source: str, tree: Node, steps: Mapping[Node, Evaluated]) -> Explanation:
    """The explanation of `tree`, from the steps of the nodes that ran."""
    notes: dict[Node, str] = {}
    failed: set[Node] = set()
    for node in post_order(tree):
        if any(arg in failed for arg in node.args):
            failed.add(node)
        elif node in steps and (fault := steps[node].fault) and not failed:
            kind = "truncation" if fault is Fault.TRUNCATION else "error"
            notes[node] = f"{kind}: {fault.wording.format(type=node.type)}"
            failed.update([node] if kind == "error" else [])
    if tree in steps and not failed and steps[tree].value is None:
        notes[_origin_of_null(tree, steps)] = "the NULL starts here"

    def part(node: Node, depth: int) -> Part:
        start, end = node.span
        text = clip(source[start : min(end, start + _TEXT_WIDTH + 1)], _TEXT_WIDTH)
        text = "(implicit cast)" if node.implicit else text
        step, note = steps.get(node), notes.get(node, "")
        if node in failed or step is None:
            status: Any = "failed" if node in failed else "skipped"
            return Part(depth, node.span, text, node.type, status, None, note)
        return Part(depth, node.span, text, node.type, "value", step.value, note)

    return Explanation(tuple(part(node, depth) for node, depth in _outline(tree, steps, failed)))


def _origin_of_null(node: Node, steps: Mapping[Node, Evaluated]) -> Node:
    while nulls := [arg for arg in node.args if arg in steps and steps[arg].value is None]:
        node = nulls[0]
    return node


def _outline(
    tree: Node, steps: Mapping[Node, Evaluated], failed: set[Node]
) -> Iterator[tuple[Node, int]]:
    """The nodes worth a line, with their depths. The inside of a skipped part is not."""
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        ran = node in steps or node in failed
        if node.implicit and (not ran or (node.type.id, node.args[0].type.id) == (T.WSTR, T.STR)):
            pending.append((node.args[0], depth))
            continue
        yield node, depth
        pending += [(arg, depth + 1) for arg in reversed(node.args) if ran]
