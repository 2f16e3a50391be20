"""OLE DB Command: a statement for each row, which then goes on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from ...connectors.names import listed
from ...errors import UnsupportedError
from ..datasets.database import Command
from ..dtsx.flow_model import Column, Port
from ..environment.environment import Environment
from .base.description import Description, Origin, Write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import Writing, named_write, plain_write

_OUTPUT_PARAMETER = 2  # a bit of DBParamInfoFlags


@dataclass(frozen=True)
class OleDbCommand(ComponentKind):
    write: Write  # its columns are the parameters, in the order of their markers
    overwritten: tuple[Column, ...]  # by output parameters
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        port = saved.input
        fed = {used.external: saved.arriving(port, used) for used in port.columns}
        parameters = [(fed[id], outer) for id, outer in port.externals.items() if id in fed]
        overwritten = tuple(
            column
            for column, outer in parameters
            if saved.number("DBParamInfoFlags", outer) & _OUTPUT_PARAMETER
        )
        command = Command(saved.connection(), saved.value("SqlCommand"))
        named = [(column, outer.name) for column, outer in parameters]
        write = named_write(saved, command, named) if named else plain_write(saved, command)
        return cls(write, overwritten, saved.outputs)

    def describe(self) -> Description:
        origin = Origin(how="an output parameter", is_known=False)
        origins = dict.fromkeys(self.overwritten, origin)
        markers = tuple(self.write.component.inputs[0].externals.values())
        return Description(origins, write=self.write, copies_rows=True, ordered=markers)

    def start(self, environment: Environment) -> Operator:
        flow = environment.task.flow
        assert flow
        goes_on = any(map(flow.is_joined, self.outputs))
        if environment.divert and self.overwritten and goes_on:
            names = listed([column.name for column in self.overwritten])
            hint = "run the whole package, or stand in for it with `scripts=`"
            raise UnsupportedError(
                f"its statement is not sent, so it cannot set {names}", hint=hint
            )
        return Writing(self.write, environment, self.outputs)
