"""Puts operations in order as steps, with branches and shared values.

A branch whose arms are cheap runs them on every row and then selects (csrc/kernels/select.c); any
other runs each arm on only its rows (csrc/kernels/branch.c). A slow arm of the first kind is
scheduled both ways, and each block takes the way that suits how many of its rows need the arm.
"""

from collections.abc import Container, Generator, Iterable, Sequence
from typing import Any, cast

from .._native.machine import NOWHERE
from ..checker.tree import Node
from ..dtypes import SsisType
from ..dtypes.promotion import PLAIN
from ..dtypes.types import T
from .kernels import KIND, find_kernel
from .ops import MOST_UNGUARDED_COST, Op
from .steps import Schedule, Step, Value

# The states of a condition that let a row into a guarded arm.
_FALSE, _TRUE, _NULL = 1, 2, 4
_UNDECIDED = {"and": _TRUE | _NULL, "or": _FALSE | _NULL}

Work = Generator[Op, Value, Value]  # yields the operations that it needs, and is sent their values


def schedule(
    results: Iterable[tuple[Op, list[Op]]], packs: bool = False, repeated: Container[int] = ()
) -> Schedule:
    """Each result comes with an input for each column that it reads. Without `packs`, no arm is
    scheduled both ways. `repeated` has the keys of the operations that stand in several places."""
    scheduler = _Scheduler(packs, repeated)
    for root, inputs in results:
        scheduler.add_result(root, inputs)
    return scheduler.plan


def _needs_guard(ops: Sequence[Op]) -> bool:
    return any(op.may_fail for op in ops) or sum(op.cost for op in ops) > MOST_UNGUARDED_COST


class _Scheduler:
    def __init__(self, packs: bool, repeated: Container[int]) -> None:
        self.plan = Schedule()
        self._packs, self._repeated = packs, repeated
        self._registers = 0
        self._guard = NOWHERE
        self._constants: dict[int, Value] = {}
        self._column_numbers: dict[object, int] = {}
        # The values known outside every branch, and then in each branch around this point. A key
        # is an operation's, or a column's name, type and need.
        self._known: list[dict[object, Value]] = [{}]
        self._fallible: set[int] = set()  # the keys of this result's operations that may fail
        self._earlier: dict[int, tuple[Value, int]] = {}  # those of earlier results, and which

    def add_result(self, root: Op, inputs: list[Op]) -> None:
        plan, known = self.plan, self._known[0]
        first = len(plan.steps)
        for op in inputs:
            key = op.option
            if key not in plan.columns:
                self._column_numbers[key] = len(plan.columns)
                plan.columns[key] = known[key] = self._register(op.type)
            self._step("input", op.node, known[key], option=self._column_numbers[key])
        body = len(plan.steps)
        value = self._finish(root)
        for fallible in self._fallible:
            if fallible in known:
                self._earlier.setdefault(fallible, (known.pop(fallible), len(plan.results)))
        self._fallible.clear()
        plan.results.append((value, (first, body, len(plan.steps))))

    def _finish(self, root: Op) -> Value:
        """Runs generators on a stack, in place of recursion."""
        stack = [self._compute(root)]
        value: Any = None
        while stack:
            try:
                needed = stack[-1].send(value)
            except StopIteration as finished:
                stack.pop()
                value = finished.value
            else:
                stack.append(self._compute(needed))
                value = None
        return cast(Value, value)

    def _compute(self, op: Op) -> Work:
        key = op.option if op.name == "input" else op.key
        if op.is_uniform:
            value = self._constant(op)
        elif op.name == "retype":
            value = (yield op.args[0])[0], op.type
        elif (found := self._recall(key, op.node)) is not None:
            value = found
        else:
            is_for_every_row = self._guard == NOWHERE and len(self._known) == 1
            if is_for_every_row and op.key in self._earlier:
                value = yield from self._reuse(op, *self._earlier[op.key])
            else:
                value = yield from self._produce(op, self._register(op.type))
            self._known[-1][key] = value
            if op.may_fail:
                self._fallible.add(op.key)
        for node in op.gives:
            self._mark(node, value)
        return value

    def _produce(self, op: Op, out: Value) -> Work:
        if op.kernel:
            return self._kernel(op, out)
        if not op.is_speculative:
            return self._branch(op, out)
        return self._select(op, out) if op.name == "case" else self._join(op, out)

    def _register(self, of: SsisType) -> Value:
        self._registers += 1
        return self._registers - 1, of

    def _step(self, name: str, node: Node, out: Value, *args: Value, option: int = 0) -> Step:
        kernel = find_kernel(name, KIND[out[1].id], tuple([KIND[of.id] for _, of in args]))
        step = Step(kernel.number, out, list(args), option, self._guard, node)
        self.plan.steps.append(step)
        return step

    def _constant(self, op: Op) -> Value:
        if op.key not in self._constants:
            value = self._constants[op.key] = self._register(op.type)
            self.plan.constants.append((value, op.option))
        return self._constants[op.key]

    def _recall(self, key: object, node: Node) -> Value | None:
        """A value that was computed before, on this branch's rows."""
        known = self._known
        if key not in known[-1] and len(known) > 1:
            for outermost, outer in enumerate((known[-2], known[0])):
                if (value := outer.get(key)) is not None:
                    out = known[-1][key] = self._register(value[1])
                    return self._step("gather", node, out, value, option=outermost).out
        return known[-1].get(key)

    def _mark(self, node: Node, value: Value) -> None:
        if node not in self.plan.marks:
            self.plan.marks[node] = len(self.plan.steps), value
            self._step("isnull", node, self._register(PLAIN[T.BOOL]), value)

    def _kernel(self, op: Op, out: Value) -> Work:
        args = []
        for arg in op.args:
            args.append((yield arg))
        assert op.kernel
        self.plan.steps.append(Step(op.kernel.number, out, args, op.option, self._guard, op.node))
        return out

    def _land(self, jump: Step, known_before: int) -> None:
        """Ends the steps that `jump` may pass over, so nothing after may use their values."""
        known = self._known[-1]
        while len(known) > known_before:
            known.popitem()
        jump.target, self._guard = len(self.plan.steps), jump.guard

    def _reuse(self, op: Op, out: Value, result: int) -> Work:
        """What an earlier result computed; or the same again, in a block where it had a fault."""
        jump = self._step("reuse", op.node, out, option=result), len(self._known[-1])
        yield from self._produce(op, out)
        self._land(*jump)
        return out

    def _start_guard(self, node: Node, condition: Value, states: int) -> tuple[Step, int]:
        """Until `_land`, faults count only in rows whose condition is in one of `states`."""
        live = self._register(PLAIN[T.BOOL])
        skip = self._step("skip_unless", node, live, condition, option=states)
        self._guard = len(self.plan.steps) - 1
        return skip, len(self._known[-1])

    def _guarded(self, arm: Op, condition: Value, states: int) -> Work:
        slow = self._slow_work(arm) if self._packs else []
        # What is computed under a guard cannot be shared with what follows.
        if not _needs_guard([arm]) and (not slow or any(key in self._repeated for key in slow)):
            return (yield arm)
        jump = self._start_guard(arm.node, condition, states)
        value = (yield from self._both_ways(arm, jump[0])) if slow else (yield arm)
        self._land(*jump)
        return value

    def _slow_work(self, arm: Op) -> list[int]:
        """The keys of the slow operations in `arm` whose values are not at hand."""
        waiting, slow, seen = [arm], [], set[int]()
        while waiting:
            op = waiting.pop()
            if not any(op.key in keys for keys in (seen, self._known[-1], self._known[0])):
                seen.add(op.key)
                if op.kernel and op.kernel.is_slow:
                    slow.append(op.key)
                waiting += op.args
        return slow

    def _both_ways(self, arm: Op, guard: Step) -> Work:
        """`arm` on only the rows that `guard` lets in, if they are few; or else on every row."""
        depth, live = len(self._known) - 1, self._guard
        self.plan.branch_depth = max(self.plan.branch_depth, depth + 1)
        pack = self._step("pack", arm.node, guard.out, option=depth)
        self._known.append({})
        self._guard, self._packs = NOWHERE, False
        packed = yield arm
        self._known.pop()
        self._guard, self._packs = live, True
        unpack = self._step("unpack", arm.node, packed, packed, option=depth)
        pack.target = len(self.plan.steps)
        unpack.out = yield arm
        unpack.target = len(self.plan.steps)
        return unpack.out

    def _select(self, op: Op, out: Value) -> Work:
        values, jumps = [], []
        for at in range(0, len(op.args) - 1, 2):
            condition = yield op.args[at]
            values += [condition, (yield from self._guarded(op.args[at + 1], condition, _TRUE))]
            if _needs_guard(op.args[at + 2 :]):
                jumps.append(self._start_guard(op.node, condition, _FALSE))
        values.append((yield op.args[-1]))
        for jump in reversed(jumps):
            self._land(*jump)
        return self._step("select", op.node, out, *values).out

    def _join(self, op: Op, out: Value) -> Work:
        value = yield op.args[0]
        for number, arg in enumerate(op.args[1:], 2):
            right = yield from self._guarded(arg, value, _UNDECIDED[op.name])
            joined = out if number == len(op.args) else self._register(op.type)
            value = self._step(op.name, op.node, joined, value, right).out
        return value

    def _branch(self, op: Op, out: Value) -> Work:
        steps, depth = self.plan.steps, len(self._known) - 1
        self.plan.branch_depth = max(self.plan.branch_depth, depth + 1)
        value = yield op.args[0]

        def control(name: str, *args: Value) -> Step:
            return self._step(name, op.node, out, *args, option=depth)

        def inside(arg: Op) -> Work:
            self._known.append({})
            result = yield arg
            self._known.pop()
            return result

        control("open")
        exits, remaining = [], iter(op.args[1:])
        for arg in remaining:
            if op.name == "case":
                when = control("when", value)
                control("then", (yield from inside(arg)))
                when.target, arg = len(steps), next(remaining)
            else:
                control(f"settle_{op.name}", value)
            exits.append(control("next"))
            value = yield from inside(arg)
        control("else" if op.name == "case" else f"settle_{op.name}", value)
        for step in exits:
            step.target = len(steps)
        control("close")
        return out
