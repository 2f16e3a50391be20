"""How the items of one version, and their settings, are named and shown."""

import re
from collections.abc import Sequence
from functools import cached_property

from ...packages.dataflow.plan import PlanNode, plan_flow
from ...packages.dtsx.flow_model import Column, Component, FlowObject, Port
from ...packages.dtsx.flow_reader import DISPOSITIONS
from ...packages.dtsx.model import Constraint, DeclaredVariable, ExpressionLocation, Task
from ...packages.variables.analysis import Analysis
from ...packages.variables.loaded_package import LoadedPackage
from ...packages.variables.masking import MASK
from ...packages.variables.store import Variables
from ..display import shown_expression, shown_setting, unescaped, without_secrets
from ..outline import reachable
from .items import COMPUTED, DEFAULTS, Item, Saved

_DISPOSITIONS = DISPOSITIONS | {"NotUsed": "not used"}
_VALUES = ("VariableValue", "ParameterValue", "Value")
# Any other setting keeps the name that the designer's list of properties gives it.
_LABELS = {
    **dict.fromkeys(_VALUES, "value"),
    **dict.fromkeys(("SqlStatementSource", "SqlCommand"), "SQL"),
    **dict.fromkeys(("OpenRowset", "TableOrViewName"), "table"),
    "ColumnDelimiter": "delimiter",
    "Connection": "connection",
    "ConnectionString": "connection string",
    "CopyFromReferenceColumn": "copied from",
    "Description": "description",
    "Disabled": "disabled",
    "EvalOp": "decided by",
    "Expression": "expression",
    "FriendlyExpression": "expression as the designer shows it",
    "InputColumnID": "copied from",
    "JoinToReferenceColumn": "joined to",
    "LogicalAnd": "constraints needed",
    "NewSortKeyPosition": "sort position",
    "NoMatchBehavior": "rows with no match",
    "OutputColumnLineageID": "fills",
    "SourceInputColumnLineageID": "made from",
    "TransactionOption": "transaction",
    "errorRowDisposition": "on error",
    "sortKeyPosition": "sort position",
    "truncationRowDisposition": "on truncation",
}
_CODES = {
    "EvalOp": {"1": "the expression", "2": "the outcome", "3": "both", "4": "either"},
    "LogicalAnd": {"true": "all", "false": "any"},
    "NoMatchBehavior": {"0": "are errors", "1": "go to their own output"},
    "TransactionOption": {"0": "not supported", "1": "supported", "2": "required"},
    "errorRowDisposition": _DISPOSITIONS,
    "truncationRowDisposition": _DISPOSITIONS,
}
_OUTCOMES = {"0": "success", "1": "failure", "2": "completion"}
_NAMES_IN_EXPRESSIONS = {"Disabled": "Disable", "Folder": "Directory"}


class Version:
    """The old version or the new. Its items are of the first package; all tell what is a secret."""

    def __init__(self, packages: Sequence[LoadedPackage]) -> None:
        self.packages, self._package = packages, packages[0]
        self._nodes: dict[Task, dict[Component, PlanNode]] = {}

    @cached_property
    def _variables(self) -> Variables:
        return Variables(self._package)

    def node(self, item: Item) -> PlanNode | None:
        """That of the component which an item is, or is in."""
        owners = [each.owner for each in item.outwards()]
        component = next((each for each in owners if isinstance(each, Component)), None)
        task = next((each for each in owners if isinstance(each, Task)), None)
        if component is None or task is None:
            return None
        if task not in self._nodes:
            self._nodes[task] = {n.component: n for n in plan_flow(self._variables, task).nodes}
        return self._nodes[task].get(component)

    def _word(self, item: Item, key: str) -> str | None:
        """What the component's kind takes a property's code for."""
        value = item.settings.get(key)
        is_code = isinstance(value, str) and value.isdecimal()
        if not (is_code and isinstance(item.owner, FlowObject)):
            return None
        node = None if self._expression_on(item, key) else self.node(item)
        return node.words.get((item.owner, key.lower())) if node else None

    def label(self, item: Item, key: str) -> str:
        if isinstance(item.owner, Constraint) and key == "Value":
            return "outcome"
        if self._word(item, key):
            return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()
        return _LABELS.get(key, key)

    def text(self, item: Item, key: str, *, in_full: bool = False) -> str | None:
        """A setting's value, or None if it has none."""
        if (value := item.settings.get(key, DEFAULTS.get(key))) is None:
            return None
        text = plain(value, in_full=in_full)
        if self.is_secret(item, key, text):
            return MASK
        if location := self._location(item, key):
            if not location.stored:
                return shown_expression(self._package, location)
            analysis = self._package.analyser.analyse(location)
            return self._package.masker.source(analysis.source, secret=analysis.is_secret)
        if "xpression" in key:
            # Where all of one version's text is a secret, the other's is hidden as well.
            return str(without_secrets(self._package.masker.source(text), *self.packages))
        codes = _OUTCOMES if isinstance(item.owner, Constraint) and key == "Value" else None
        if word := self._word(item, key) or (codes or _CODES.get(key, {})).get(text):
            return word
        text = unescaped(text) if key.endswith(("Delimiter", "Qualifier")) else text
        return shown_setting(self._package, key.rpartition(" ")[2], text)

    def is_secret(self, item: Item, key: str, text: str) -> bool:
        """Whether all of a value is hidden. What an expression last gave may hold an old secret."""
        package, owner = self._package, item.owner
        if package.masker.reveals:
            return False
        if key in item.secrets:
            return True
        if isinstance(owner, DeclaredVariable) and (key in _VALUES or "xpression" in key):
            alike = ((each, each.scopes.project.get(owner.name, owner)) for each in self.packages)
            if key not in _VALUES and (self._location(item, key) or key == "EvaluateAsExpression"):
                return False
            if any(each.analyser.is_secret(variable, text) for each, variable in alike):
                return True
        location, analyser = self._expression_on(item, key), package.analyser
        return location is not None and any(
            each.is_secret
            or each.location in analyser.secrets.strings
            or any(analyser.is_secret(variable, variable.saved) for variable in each.reads)
            for each in self._behind(location)
        )

    def _location(self, item: Item, key: str) -> ExpressionLocation | None:
        """The expression that a setting is."""
        package, owner = self._package.saved, item.owner
        if owner is None:
            return None
        if not key.startswith(COMPUTED):
            return package.location(owner, key)
        name = key.removeprefix(COMPUTED)
        owners = (owner, owner.enumerator if isinstance(owner, Task) else None)
        for each in package.locations:
            is_own = each.owner in owners or (each.task is owner and each.owner)
            if is_own and each.names[-1:] == (name,) and each.text == item.settings.get(key):
                return each
        return None

    def _expression_on(self, item: Item, key: str) -> ExpressionLocation | None:
        """The expression that replaces a saved value."""
        package, owner = self._package.saved, item.owner
        if isinstance(owner, DeclaredVariable):
            return package.location(owner) if key in _VALUES else None
        if isinstance(owner, Task) and owner.enumerator and key in ("Folder", "FileSpec"):
            owner = owner.enumerator
        name = _NAMES_IN_EXPRESSIONS.get(key, key)
        return package.property_location(owner, name) if owner else None

    def _behind(self, location: ExpressionLocation) -> list[Analysis]:
        """The analysis of an expression, and those of all the variables that it rests on."""
        analyse, location_of = self._package.analyser.analyse, self._package.saved.location
        found = reachable([location], lambda at: filter(None, map(location_of, analyse(at).reads)))
        return list(map(analyse, found))

    def is_stamp(self, item: Item, key: str) -> bool:
        """Whether a saved value is just what an expression gave at some time, on some machine."""
        if (location := self._expression_on(item, key)) is None:
            return False
        return any(
            each.reads_clock or any(variable.name.startswith("System::") for variable in each.reads)
            for each in self._behind(location)
        )


def plain(value: Saved, *, in_full: bool = False) -> str:
    """A value with names for its items. `in_full` says which component each column is of."""
    if isinstance(value, str):
        return value
    return "".join(each if isinstance(each, str) else _mention(each, in_full) for each in value)


def _mention(item: Item, in_full: bool) -> str:
    if isinstance(item.owner, Port) and item.parent and "output" in item.title:
        return f"'{item.parent.name}'" + ("" if is_only_port(item) else f" ({item.name})")
    if isinstance(item.owner, Column) and in_full:
        return f"{item.owner.component_name}.{item.name}"
    return item.name


def is_only_port(item: Item) -> bool:
    """Whether it is a component's one input or one output, whose name says nothing."""
    if not item.parent or item.title not in ("input", "output"):
        return False
    return sum(each.title == item.title for each in item.parent.children) == 1


def subject_of(item: Item) -> tuple[str, str]:
    """The path of the task that holds an item, and the item within that."""
    chain = list(item.outwards())[::-1]
    tasks = [each for each in chain[1:-1] if isinstance(each.owner, Task)]
    parts = []
    for each in chain[1 + len(tasks) :] or chain:
        if each.title == "Constraint":
            names = (end.name if isinstance(end, Item) else end for end in each.ends)
            parts.append("Constraint from '{}' to '{}'".format(*names))
        elif each is item or not is_only_port(each):
            parts.append(f"{each.title} '{each.name}'" if each.name else each.title)
    return "/".join(each.name for each in tasks), ", ".join(parts)
