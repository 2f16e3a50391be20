"""A Python replacement for a script, a third-party component or any other."""

from collections.abc import Collection, Mapping, Sized
from typing import Any, Self

import pyarrow as pa

from ....connectors import find_column
from ....connectors.names import counted, listed
from ....dataclass import dataclass
from ....dtypes.arrow import exact_arrow
from ....dtypes.times import plainest
from ....errors import Error, EvaluationError, InputError, UsageError, show
from ....frames.arrow import decoded, whole
from ....frames.base import Frame
from ....frames.kinds import as_frame
from ....options import Option
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.environment import Environment
from ...scripting.context import ReplacementContext
from ...scripting.replacements import call
from .base.casts import ArrowValues, read_strictly
from .base.description import Description, Origin
from .base.kind import ComponentKind, Operator
from .base.rows import ORIGIN, Emitted, empty_table, held, key, type_of
from .base.saved import SavedComponent
from .base.sources import columns_in_use


@dataclass(frozen=True)
class PythonReplacement(ComponentKind):
    name: str
    place: str
    inputs: Mapping[Port, tuple[Column, ...]]  # every column that reaches each
    outputs: Mapping[Port, tuple[Column, ...]]  # those that each carries from an input
    listed_columns: tuple[Column, ...]  # those that the package's own code can see
    writable: tuple[Column, ...]
    assigns: tuple[str, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        inputs = {port: tuple(saved.reaching(port)) for port in saved.inputs}
        by_id = {port.id: columns for port, columns in inputs.items()}
        used = [(saved.arriving(port, c), c) for port in saved.inputs for c in port.columns]
        return cls(
            saved.name,
            f"{saved.task.place}/{saved.name}",
            inputs,
            {output: by_id.get(output.synchronous_with, ()) for output in saved.outputs},
            tuple(column for column, _ in used),
            tuple(column for column, own in used if own.writable),
            saved.possible_assignments,
        )

    @property
    def is_synchronous(self) -> bool:
        return len(self.inputs) == len(self.outputs) == 1 and all(self.outputs.values())

    def describe(self) -> Description:
        made = [column for output in self.outputs for column in output.columns]
        origin = Origin(self.listed_columns, how=f'the code of "{self.name}"', is_known=False)
        origins = dict.fromkeys([*self.writable, *made], origin)
        return Description(origins, assigns=self.assigns, needs_replacement=True)

    def start(self, environment: Environment) -> Operator:
        if self.is_synchronous:
            return _SynchronousOperator(self, environment)
        return _AsynchronousOperator(self, environment)


class _ReplacementOperator(Operator):
    def __init__(self, kind: PythonReplacement, environment: Environment) -> None:
        function = environment.find_replacement(kind.place)
        if function is None:
            raise UsageError(
                f"it needs a Python replacement in {Option('scripts')}", code="not-supplied"
            )
        self.kind, self.environment = kind, environment
        self._function = function
        self._context = ReplacementContext(kind.name, kind.place, environment)

    def call(self, rows: object) -> Any:
        return call(self._function, rows, self._context)

    def shown(self, port: Port, rows: pa.Table) -> pa.Table:
        """The rows under the names that the designer shows."""
        names = distinct_names(self.kind.inputs[port])
        return pa.table({name: plainest(rows[key(column)]) for column, name in names.items()})

    def columns(
        self, frame: Frame, output: Port, required: Collection[Column]
    ) -> dict[Column, pa.Array]:
        """What the function returned for an output, read strictly into the saved types."""
        known = {name: c for c, name in distinct_names(self.kind.outputs[output]).items()}
        known |= {name: column for column, name in distinct_names(output.columns).items()}
        found = {}
        for name in frame.names:
            if (spelt := find_column(name, known)) is None:
                what = f"a column {show(name)}, which {show(output.name)} lacks"
                raise _bad_result(f"returned {what}", f"it has {listed(list(known))}")
            if known[spelt] in found:
                raise _bad_result(f"returned two columns for {show(spelt)}")
            values = frame.column(name, exact=True)
            found[known[spelt]] = self._converted(values, name, known[spelt])
        if missing := [column.name for column in required if column not in found]:
            raise _bad_result(f"did not return {listed(missing)} for {show(output.name)}")
        return found

    def _converted(self, values: ArrowValues, name: str, column: Column) -> pa.Array:
        values = decoded(values)
        try:
            return whole(read_strictly(values, type_of(column), self.environment.package.locale))
        except EvaluationError as error:
            place = f"row {error.row} of what its function returned"
            held_value = {name: values[error.row].as_py()}
            raise error.amended(place=place, values=held_value, row=-1) from None


def _as_frame(result: Any) -> Frame:
    try:
        return as_frame(result, exact=True)
    except Error as error:
        what = "nothing" if result is None else f"no table ({error.message})"
        columns = result if isinstance(result, Mapping) else {}
        for name, values in columns.items():
            if isinstance(values, str | bytes) or not isinstance(values, Sized):
                what = f"{type(values).__name__} for {show(name)}, and not a list of values"
        hint = "return a frame, or a mapping of names to columns"
        raise _bad_result(f"returned {what}", hint) from None


def _bad_result(problem: str, hint: str | None = None) -> InputError:
    return InputError(f"its function {problem}", code="function-result", hint=hint)


class _SynchronousOperator(_ReplacementOperator):
    def push(self, port: Port, rows: pa.Table) -> Emitted:
        [output] = self.kind.outputs
        result = self.call(self.shown(port, rows))
        frame = _as_frame({} if result is None and not output.columns else result)
        if frame.names and len(frame) != len(rows):
            problem = f"was given {counted(len(rows), 'row')} but returned {len(frame):,}"
            hint = "the output is synchronous, so it must have the same rows in the same order"
            raise _bad_result(problem, hint)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        changed = self.columns(frame, output, output.columns)
        yield output, pa.table(columns | {key(c): values for c, values in changed.items()})


class _AsynchronousOperator(_ReplacementOperator):
    def __init__(self, kind: PythonReplacement, environment: Environment) -> None:
        super().__init__(kind, environment)
        self._held = {port: [empty_table(columns)] for port, columns in kind.inputs.items()}

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._held[port].append(held(self._held[port][0].column_names, rows))
        return ()

    def finish(self) -> Emitted:
        given = {p.name: self.shown(p, pa.concat_tables(rows)) for p, rows in self._held.items()}
        self._held = {}
        result = self.call(given if len(given) > 1 else next(iter(given.values()), None))
        for output, returned in self._by_output(result).items():
            frame, carried = _as_frame(returned), self.kind.outputs[output]
            if not len(frame) and not frame.names:
                continue
            in_use = columns_in_use(self.environment) if carried else ()
            required = [*output.columns, *(c for c in carried if c in in_use)]
            found = self.columns(frame, output, required)
            columns = {
                key(c): found[c] if c in found else pa.nulls(len(frame), exact_arrow(type_of(c)))
                for c in (*carried, *output.columns)
            }
            yield output, pa.table(columns | {ORIGIN: pa.nulls(len(frame), pa.int64())})

    def _by_output(self, result: Any) -> dict[Port, Any]:
        outputs = {output.name: output for output in self.kind.outputs}
        if len(outputs) <= 1:
            return dict.fromkeys(outputs.values(), result)
        hint = f"return a mapping keyed by the names of its outputs: {listed(list(outputs))}"
        if not isinstance(result, Mapping):
            raise _bad_result("did not return a mapping", hint)
        flow = self.environment.task.flow
        assert flow
        joined = [name for name, output in outputs.items() if flow.is_joined(output)]
        if unknown := [str(name) for name in result if name not in outputs]:
            raise _bad_result(f"returned {listed(unknown)}, which is not an output", hint)
        if missing := [name for name in joined if name not in result]:
            raise _bad_result(f"returned nothing for {listed(missing)}", hint)
        return {outputs[name]: rows for name, rows in result.items()}
