"""Lays out the boxes of a container or a data flow, as the designer drew them where it can."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

from fast_sugiyama import from_edges

from ...errors import Error
from ...packages.dtsx.document import DTS, Element, parse
from ...packages.dtsx.flow_model import Component
from ...packages.dtsx.model import SavedPackage, Task

Size = tuple[float, float]
Link = tuple[int, int]
Point = tuple[float, float]

_UNITS_IN_A_PIXEL = 2540 / 96  # the old layout measures in hundredths of a millimetre
_FARTHEST = 200_000
BOX_HEIGHT = 42
_NARROWEST, _SLIGHT_OVERLAP = 80, 14
_GAP_ACROSS, _GAP_DOWN = 36, 46
_BEND_WIDTH = 20  # the room for a link that passes a row of boxes
_WIDEST_ROW = 1000  # of groups that no link joins
_MOST_IN_A_ROW, _IN_A_FOLDED_ROW = 10, 5
_MOST_LINKS = 1000  # the library's time grows faster than the links do


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class BoxLayout:
    """`boxes` start at the origin. `bends` has the points that a long link goes through."""

    def __init__(
        self, sizes: Sequence[Size], saved: Sequence[Box | None], links: Iterable[Link]
    ) -> None:
        """The boxes come in the order of their links."""
        self.boxes: list[Box] = []
        self.bends: dict[Link, list[Point]] = {}
        for widens in (True, False):  # a name that is cut short is better than a lost layout
            pairs = zip(saved, sizes, strict=True)
            kept = [_resized(box, size, widens) for box, size in pairs if box]
            if len(kept) == len(sizes) and not _overlap(kept, 0 if widens else _SLIGHT_OVERLAP):
                left, top = (min((box[at] for box in kept), default=0) for at in (0, 1))
                self.boxes = [box._replace(x=box.x - left, y=box.y - top) for box in kept]
                return
        self._arrange(sizes, sorted({link for link in links if link[0] < link[1]}))

    @property
    def size(self) -> Size:
        points = [(box.x + box.width, box.y + box.height) for box in self.boxes]
        points += [point for bends in self.bends.values() for point in bends]
        return max((x for x, _ in points), default=0), max((y for _, y in points), default=0)

    def _arrange(self, sizes: Sequence[Size], links: list[Link]) -> None:
        placed: dict[int, Box] = {}
        left = top = bottom = 0.0
        for grid, pieces in _groups(len(sizes), links):
            if max(Counter(row for _, row in grid.values()).values()) > _MOST_IN_A_ROW:
                grid, pieces = _folded({n: at for n, at in grid.items() if n < len(sizes)}), []
            boxes = _spread(grid, sizes)
            width = max(box.x + box.width for box in boxes.values())
            if left and left + width > _WIDEST_ROW:
                left, top = 0, bottom + _GAP_DOWN
            boxes = {n: box._replace(x=box.x + left, y=box.y + top) for n, box in boxes.items()}
            left += width + _GAP_ACROSS
            bottom = max(bottom, *(box.y + box.height for box in boxes.values()))
            placed |= boxes
            self._add_bends(boxes, pieces, len(sizes))
        self.boxes = [placed[at] for at in range(len(sizes))]

    def _add_bends(self, boxes: dict[int, Box], pieces: list[Link], count: int) -> None:
        """The library cuts a long link into pieces, at points that it numbers from `count` on."""
        onward = {start: end for start, end in pieces if start >= count}
        for start, end in (piece for piece in pieces if piece[0] < count <= piece[1]):
            bends = []
            while end >= count:
                box = boxes[end]
                bends += [(box.x + box.width / 2, y) for y in (box.y, box.y + box.height)]
                end = onward[end]
            self.bends[start, end] = bends


def _resized(saved: Box, size: Size, widens: bool) -> Box:
    """A task keeps its saved width if it must. A container is as large as what it holds."""
    width, height = size
    if height == BOX_HEIGHT and saved.width > _NARROWEST:
        width = max(width, saved.width) if widens else saved.width
    return Box(saved.x + (saved.width - width) / 2, saved.y, width, height)


def _overlap(boxes: Sequence[Box], allowed: float) -> bool:
    open_boxes: list[Box] = []
    for box in sorted(boxes, key=lambda each: each.y):
        open_boxes = [each for each in open_boxes if each.y + each.height - box.y > allowed]
        for other in open_boxes:
            if min(box.x + box.width, other.x + other.width) - max(box.x, other.x) > allowed:
                return True
        open_boxes.append(box)
    return False


def _groups(count: int, links: list[Link]) -> list[tuple[dict[int, Point], list[Link]]]:
    """Each set of linked boxes: their columns and rows, and the pieces of their links."""
    groups = []
    if links and len(links) <= _MOST_LINKS:
        linked = {box for link in links for box in link}
        for positions, _, _, pieces in from_edges(links, vertex_spacing=100, check_layout=False):
            number = {n: int(n) if n in linked else count + int(n) for n, _ in positions}
            grid = {number[n]: (x / 100, -y) for n, (x, y) in positions}
            groups.append((grid, [(number[a], number[b]) for a, b in pieces or ()]))
    placed = {box for grid, _ in groups for box in grid}
    groups += [({box: (0, 0)}, []) for box in range(count) if box not in placed]
    return sorted(groups, key=lambda group: min(group[0]))


def _folded(grid: dict[int, Point]) -> dict[int, Point]:
    """Each row cut into short ones, as for a package that calls a hundred others."""
    folded: dict[int, Point] = {}
    for _, row in groupby(sorted(grid, key=lambda box: (grid[box][1], box)), lambda b: grid[b][1]):
        boxes = list(row)
        for start in range(0, len(boxes), _IN_A_FOLDED_ROW):
            part, down = boxes[start : start + _IN_A_FOLDED_ROW], len(folded)
            folded |= {box: (at - len(part) / 2, down) for at, box in enumerate(part)}
    return folded


def _spread(grid: dict[int, Point], sizes: Sequence[Size]) -> dict[int, Box]:
    """The library takes all boxes for points, so its rows and columns are spaced by their sizes."""
    rows: defaultdict[float, list[int]] = defaultdict(list)
    for box in sorted(grid, key=lambda each: grid[each][::-1]):
        rows[grid[box][1]].append(box)
    widths = {box: sizes[box][0] if box < len(sizes) else _BEND_WIDTH for box in grid}
    scale = 0.0
    for a, b in (pair for row in rows.values() for pair in pairwise(row)):
        needed = (widths[a] + widths[b]) / 2 + _GAP_ACROSS
        scale = max(scale, needed / max(grid[b][0] - grid[a][0], 0.25))
    boxes, top = {}, 0.0
    for row in rows.values():
        height = max((sizes[box][1] for box in row if box < len(sizes)), default=0)
        for box in row:
            own = sizes[box][1] if box < len(sizes) else height
            boxes[box] = Box(grid[box][0] * scale - widths[box] / 2, top, widths[box], own)
        top += height + _GAP_DOWN
    left = min(box.x for box in boxes.values())
    return {number: box._replace(x=box.x - left) for number, box in boxes.items()}


class SavedLayout:
    """A drawing that cannot be read is left out, as the designer leaves it out."""

    def __init__(self, package: SavedPackage) -> None:
        self._boxes: dict[str, Box] = {}
        root = package.root.xml
        drawings = [each.text for each in root.all(DTS + "DesignTimeProperties")]
        for each in root.all(DTS + "PackageVariable"):
            drawings.append(each.settings().get("PackageVariableValue", ""))
        for text in drawings:
            with suppress(Error, ValueError, TypeError, KeyError):
                for element in parse(text.strip().encode(errors="replace"), package.file).walk():
                    self._add(element)

    def _add(self, element: Element) -> None:
        get = element.attributes.get
        if element.name in ("NodeLayout", "ContainerLayout"):
            key, numbers = get("Id", ""), f"{get('TopLeft', '0,0')},{get('Size', '0,0')}".split(",")
            box = Box(*map(float, numbers))
        elif element.name == "ddscontrol":
            named = (
                e.attributes for e in element.walk() if e.attributes.get("name") == "LogicalObject"
            )
            key = next((each["value"].upper() for each in named), "")
            sides = ("left", "top", "width", "height")
            box = Box(*(float(get(side, "0")) / _UNITS_IN_A_PIXEL for side in sides))
        else:
            return
        if all(math.isfinite(number) and abs(number) < _FARTHEST for number in box):
            self._boxes[key] = box

    def of_task(self, task: Task) -> Box | None:
        get = task.settings.get
        return self._boxes.get(get("refId", "?")) or self._boxes.get(get("DTSID", "?").upper())

    def of_component(self, task: Task, component: Component) -> Box | None:
        old = f"{task.settings.get('DTSID', '')}/components/{component.id}".upper()
        return self._boxes.get(component.id) or self._boxes.get(old)
