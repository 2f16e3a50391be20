"""The class for each kind of component. A class loads when a package first has it."""

from pkgutil import resolve_name

from ...dtsx.flow_model import Component, Flow
from .base.kind import ComponentKind

KINDS = {
    "ADONETDestination": "table_destination:TableDestination",
    "Aggregate": "aggregate:Aggregate",
    "Attunity.SSISODBCDst": "table_destination:TableDestination",
    "BDD": "balanced_data_distributor:BalancedDataDistributor",
    "Cache": "cache_transform:CacheTransform",
    "CharacterMap": "character_map:CharacterMap",
    "ConditionalSplit": "conditional_split:ConditionalSplit",
    "CopyMap": "copy_column:CopyColumn",
    "DataConvert": "data_conversion:DataConversion",
    "DerivedColumn": "derived_column:DerivedColumn",
    "ExcelDestination": "table_destination:TableDestination",
    "Extractor": "file_columns:ExportColumn",
    "FlatFileDestination": "flat_file_destination:FlatFileDestination",
    "FlatFileSource": "flat_file_source:FlatFileSource",
    "FuzzyGrouping": "fuzzy:FuzzyMatching",
    "FuzzyLookup": "fuzzy:FuzzyMatching",
    "Inserter": "file_columns:ImportColumn",
    "Lineage": "audit:Audit",
    "Lookup": "lookup:Lookup",
    "Merge": "merge:Merge",
    "MergeJoin": "merge_join:MergeJoin",
    "Multicast": "multicast:Multicast",
    "OLEDBCommand": "oledb_command:OleDbCommand",
    "OLEDBDestination": "table_destination:TableDestination",
    "PctSampling": "sampling:PercentageSampling",
    "Pivot": "pivot:Pivot",
    "RawDestination": "raw_file:RawFileDestination",
    "RawSource": "raw_file:RawFileSource",
    "RecordsetDestination": "recordset_destination:RecordsetDestination",
    "RowCount": "row_count:RowCount",
    "RowSampling": "sampling:RowSampling",
    "SCD": "slowly_changing_dimension:SlowlyChangingDimension",
    "ScriptComponentHost": "script:Script",
    "Sort": "sort:Sort",
    "SQLServerDestination": "table_destination:TableDestination",
    "SSISODBCDst": "table_destination:TableDestination",
    "TermExtraction": "terms:TermExtraction",
    "TermLookup": "terms:TermLookup",
    "UnionAll": "union_all:UnionAll",
    "UnPivot": "pivot:Unpivot",
    "XmlSourceAdapter": "xml_source:XmlSource",
}
REPLACEMENT = "python_replacement:PythonReplacement"


def kind_for(
    component: Component, flow: Flow, *, has_replacement: bool = False
) -> type[ComponentKind]:
    """One that is not listed is a source or a destination by its shape, or needs a replacement."""
    own = KINDS.get(component.kind) or _by_shape(component, flow)
    entry = REPLACEMENT if has_replacement else own
    kind: type[ComponentKind] = resolve_name(f"{__package__}.{entry}")
    return kind


def _by_shape(component: Component, flow: Flow) -> str:
    outputs = component.normal_outputs
    if outputs and not component.inputs:
        return "table_source:TableSource"
    if len(component.inputs) == 1:
        # One that maps its columns to outside ones may have an output for what its server answers.
        is_mapped = component.inputs[0].externals
        if not outputs or (is_mapped and not any(map(flow.is_joined, outputs))):
            return "third_party_destination:ThirdPartyDestination"
    return REPLACEMENT
