"""Where the designer drew each task and component."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...errors import Error
from ...packages.dtsx.document import DTS, Element, parse
from ...packages.dtsx.flow_model import Component
from ...packages.dtsx.model import SavedPackage, Task

_UNITS_IN_A_PIXEL = 2540 / 96  # the old layout measures in hundredths of a millimetre
_FARTHEST = 200_000


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class SavedLayout:
    """A drawing that cannot be read is left out, as the designer leaves it out."""

    def __init__(self, package: SavedPackage) -> None:
        self._boxes: dict[str, Box] = {}
        for text in _drawings(package):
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


def _drawings(package: SavedPackage) -> Iterator[str]:
    root = package.root.xml
    yield from (each.text for each in root.all(DTS + "DesignTimeProperties"))
    for each in root.all(DTS + "PackageVariable"):
        yield each.settings().get("PackageVariableValue", "")
