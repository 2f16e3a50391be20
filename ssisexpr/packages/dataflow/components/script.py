"""Script Component. Its own code runs if the user has allowed that, and else rows replace it."""

from dataclasses import replace
from typing import Self

from ....dataclass import dataclass
from ...resources.datasets.dataset import Dataset
from ...resources.environment import Environment
from ...scripting.environment import ScriptEnvironment
from ...scripting.saved_script import SavedScript, listed_variables
from .base.description import Description
from .base.destinations import plain_write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .python_replacement import PythonReplacement
from .script_operator import ScriptOperator, ScriptShape
from .table_source import TableSource
from .third_party_destination import ThirdPartyDestination


@dataclass(frozen=True)
class Script(ComponentKind):
    """A script that has no Python replacement."""

    replacement: PythonReplacement
    endpoint: ComponentKind  # a source or a destination, if the script is one
    shape: ScriptShape
    code: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        replacement = PythonReplacement.read(saved)
        endpoint: ComponentKind = replacement
        if saved.outputs and not saved.component.inputs:
            endpoint = TableSource.of(saved, Dataset(None))
        elif len(saved.inputs) == 1 and not saved.outputs:
            endpoint = ThirdPartyDestination(plain_write(saved, Dataset(None)))
        script = SavedScript.of_component(saved.component.xml, saved.value("ScriptLanguage").text)
        shape = ScriptShape(
            saved.component,
            script,
            replacement.listed_columns,
            listed_variables(saved.setting("ReadOnlyVariables")),
            listed_variables(saved.setting("ReadWriteVariables")),
            saved.locale,
        )
        return cls(replacement, endpoint, shape, saved.package.masker.text(script.main_source))

    def describe(self) -> Description:
        own, outside = self.replacement.describe(), self.endpoint.describe()
        return replace(
            own, reads=outside.reads, write=outside.write, code=self.code, script=self.shape.script
        )

    def start(self, environment: Environment) -> Operator:
        outside, overrides = self.endpoint.describe(), environment.overrides
        is_given = any(read.name in environment.sources for read in outside.reads)
        is_given |= bool(outside.write and overrides and overrides.names(self.shape.component))
        if isinstance(environment, ScriptEnvironment) and environment.scripts and not is_given:
            return ScriptOperator(self.shape, environment)
        return self.endpoint.start(environment)
