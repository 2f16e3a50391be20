"""Builds small packages in either layout.

    package = Package()
    flow = package.flow()
    people = flow.source("People", Name="DT_WSTR,20", Age="DT_I4")
    flow.destination("Out", flow.derive("Derive", people, Next=("{Age} + 1", "DT_I4")))
    package.write(path)

In a data-flow expression `{Age}` stands for the column, and is saved by name and by lineage id.
"""

import itertools
import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field

from ssisexpr.dtypes import SsisType

DTS = "{www.microsoft.com/SqlServer/Dts}"
ET.register_namespace("DTS", DTS[1:-1])

OLD_CLASSES = {
    "Aggregate": "{9ABE8DF3-0052-42DB-8B18-2089E1D1D1B7}",
    "ConditionalSplit": "{53A228EE-EBFA-48D6-A1AC-5269E5824A2C}",
    "DataConvert": "{BD06A22E-BC69-4AF7-A69B-C44C2EF684BB}",
    "DerivedColumn": "{2932025B-AB99-40F6-B5B8-783A73F80E24}",
    "FlatFileDestination": "{D658C424-8CF0-441C-B3C4-955E183B7FBA}",
    "FlatFileSource": "{90C7770B-DE7C-435E-880E-E718C92C0573}",
    "FuzzyLookup": "{5056651F-0000-0000-0000-000000000000}",
    "Lookup": "{27648839-180F-45E6-838D-AFF53DF682D2}",
    "MergeJoin": "{A18A4D58-7C7A-4448-8B98-AE2CEFE81B4C}",
    "Multicast": "{F1CEE4CE-066D-4FBE-9DC4-4C697A617264}",
    "OLEDBCommand": "{8E61C8F6-C91D-43B6-97EB-3423C06571CC}",
    "OLEDBDestination": "{E2568105-9550-4F71-A638-B7FE42E66922}",
    "OLEDBSource": "{BCEFE59B-6819-47F7-A125-63753B33ABB7}",
    "RowCount": "{150E6007-7C6A-4CC3-8FF3-FC73783A972E}",
    "Sort": "{F1CEE4CE-066D-4FBE-9DC4-CD97202F3450}",
    "UnionAll": "{4D9F9B7C-84D9-4335-ADB0-2542A7E35422}",
}
UNLISTED_CLASS = "{00000000-1111-2222-3333-444444444444}"
DISPOSITIONS = {"fail": "FailComponent", "ignore": "IgnoreFailure", "redirect": "RedirectRow"}
VARIANTS = {str: 8, bool: 11, int: 3, float: 5}


def text_of(value, true="true", false="false"):
    return (true if value else false) if isinstance(value, bool) else str(value)


def child(parent, tag, **attributes):
    given = {name: text_of(value) for name, value in attributes.items() if value is not None}
    return ET.SubElement(parent, tag, given)


def member(parent, tag, plural=None, **attributes):
    """A child, inside the element that wraps its kind."""
    plural = plural or tag + "s"
    wrapper = parent.find(plural)
    return child(child(parent, plural) if wrapper is None else wrapper, tag, **attributes)


class Node:
    """A task, container, variable or anything else with DTS properties."""

    def __init__(self, package, element, name, path, **settings):
        self.package, self.element, self.name, self.path = package, element, name, path
        self.id = f"{{{next(package.numbers):08X}-0000-0000-0000-000000000000}}"
        self.set(ObjectName=name, DTSID=self.id, **settings)

    def set(self, element=None, **settings):
        element = self.element if element is None else element
        for name, value in settings.items():
            if self.package.old:
                found = child(element, DTS + "Property", **{DTS + "Name": name})
                found.text = text_of(value, "-1", "0")
            else:
                element.set(DTS + name, text_of(value, "True", "False"))
        return self

    def inner(self, tag, parent=None):
        parent = self.element if parent is None else parent
        return child(parent, DTS + tag) if self.package.old else member(parent, DTS + tag)

    def node(self, tag, name, cls=None, **settings):
        return (cls or Node)(
            self.package, self.inner(tag), name, f"{self.path}\\{name}", **settings
        )

    def computed(self, name, expression):
        child(self.element, DTS + "PropertyExpression", **{DTS + "Name": name}).text = expression
        return self

    def variable(self, name, value, expression=None, code=None, **settings):
        namespace, _, name = name.rpartition("::")
        if expression:
            settings = {"Expression": expression, "EvaluateAsExpression": True} | settings
        node = self.node("Variable", name, Namespace=namespace or "User", **settings)
        code = VARIANTS[type(value)] if code is None else code
        saved = child(node.element, DTS + "VariableValue", **{DTS + "DataType": code})
        saved.text = text_of(value, "-1", "0")
        return node

    def task(self, name, kind="Microsoft.ExecuteSQLTask", cls=None, **settings):
        node = self.node("Executable", name, cls, CreationName=kind, **settings)
        node.element.set(DTS + "ExecutableType", kind)
        if not self.package.old:
            node.set(refId=node.path)
        return node

    def assignment(self, name, expression):
        node = self.task(name, "Microsoft.ExpressionTask")
        child(child(node.element, DTS + "ObjectData"), "ExpressionTask", Expression=expression)
        return node

    def sql(self, name, text, connection, parameters=(), results=()):
        """An Execute SQL Task. Its parameters and results are variables, in order."""
        node = self.task(name)
        given = {"Connection": connection.id, "SqlStatementSource": text}
        given |= {"ResultType": "ResultSetType_SingleRow"} if results else {}
        node.data = child(child(node.element, DTS + "ObjectData"), "SqlTaskData", **given)
        for at, variable in enumerate(parameters):
            child(node.data, "ParameterBinding", ParameterName=at, DtsVariableName=variable)
        for at, variable in enumerate(results):
            child(node.data, "ResultBinding", ResultName=at, DtsVariableName=variable)
        return node

    def call(self, name, file, **parameters):
        node = self.task(name, "Microsoft.ExecutePackageTask")
        data = child(child(node.element, DTS + "ObjectData"), "ExecutePackageTask")
        child(data, "UseProjectReference").text = "True"
        child(data, "PackageName").text = file
        for parameter, variable in parameters.items():
            binding = child(data, "ParameterAssignment")
            child(binding, "ParameterName").text = parameter
            child(binding, "BindedVariableOrParameterName").text = variable
        return node

    def script(self, name, **settings):
        node = self.task(name, "Microsoft.ScriptTask")
        child(child(node.element, DTS + "ObjectData"), "ScriptProject", **settings)
        return node

    def each_file(self, name, pattern, variable=None):
        loop = self.task(name, "STOCK:FOREACHLOOP")
        data = child(child(loop.element, DTS + "ForEachEnumerator"), DTS + "ObjectData")
        settings = child(data, "ForEachFileEnumeratorProperties")
        child(settings, "FEFEProperty", Folder="C:\\Data")
        child(settings, "FEFEProperty", FileSpec=pattern)
        if variable:
            loop.node("ForEachVariableMapping", "Map", VariableName=variable, ValueIndex=0)
        return loop

    def handler(self, event):
        return self.node("EventHandler", event, EventName=event)

    def constraint(self, before, after, expression="", operation=2):
        node = self.node("PrecedenceConstraint", "Link", Expression=expression, EvalOp=operation)
        if not self.package.old:
            node.set(From=before.path, To=after.path)
        for end in (before, after) if self.package.old else ():
            is_from = "-1" if end is before else "0"
            child(node.element, DTS + "Executable", IDREF=end.id, **{DTS + "IsFrom": is_from})
        return node

    def flow(self, name="Flow", **settings):
        flow = self.task(name, "Microsoft.Pipeline", Flow, **settings)
        flow.pipeline = child(child(flow.element, DTS + "ObjectData"), "pipeline")
        return flow


class Package(Node):
    def __init__(self, old=False, name="Package", **settings):
        self.old = old
        self.numbers = itertools.count(1)
        root = ET.Element(DTS + "Executable")
        version = child(root, DTS + "Property", **{DTS + "Name": "PackageFormatVersion"})
        version.text = "3" if old else "8"
        super().__init__(self, root, name, "Package", **{"LocaleID": 1033} | settings)

    def parameter(self, name, value, **settings):
        node = self.node("PackageParameter", name, DataType=VARIANTS[type(value)], **settings)
        saved = child(node.element, DTS + "Property", **{DTS + "Name": "ParameterValue"})
        saved.text = text_of(value, "-1", "0")
        return saved

    def connection(self, name, text="Data Source=nowhere;", kind="OLEDB", **settings):
        node = self.node("ConnectionManager", name, CreationName=kind)
        node.data = child(child(node.element, DTS + "ObjectData"), DTS + "ConnectionManager")
        return node.set(node.data, ConnectionString=text, **settings)

    def flat_file(self, file, columns, between=",", end="\r\n", **settings):
        """`between` is one delimiter, or a list of delimiters and widths. With no `end`, fixed."""
        settings = {"CodePage": 1252, "ColumnNamesInFirstDataRow": True} | settings
        node = self.connection(file, f"C:\\Data\\{file}", "FLATFILE", **settings)
        cuts = between if isinstance(between, list) else [between] * (len(columns) - 1)
        for name, cut in zip(columns, [*cuts, end], strict=False):
            how = {"ColumnType": "FixedWidth", "ColumnWidth": cut}
            if isinstance(cut, str):
                escaped = "".join(f"_x{ord(character):04X}_" for character in cut)
                how = {"ColumnType": "Delimited", "ColumnDelimiter": escaped}
            element = self.inner("FlatFileColumn", node.data)
            node.set(element, ObjectName=name, TextQualified=True, **how)
        return node

    def write(self, path):
        ET.indent(self.element)
        path.write_bytes(ET.tostring(self.element, "utf-8", xml_declaration=True) + b"\n")
        return path


@dataclass
class Column:
    name: str
    type: str
    lineage: str


@dataclass
class Rows:
    """An output, and the columns that it carries."""

    id: str
    element: ET.Element
    columns: dict
    errors: "Rows" = None
    others: dict = field(default_factory=dict)

    def __getitem__(self, name):
        return self.others[name]


def type_attributes(spelling, cached=False):
    parsed = SsisType.parse(spelling)
    name = parsed.id.name.lower().replace("dbtimestamp", "dbTimeStamp").replace("dbd", "dbD")
    values = (name, parsed.length, parsed.precision, parsed.scale, parsed.code_page)
    names = "dataType length precision scale codePage"
    if cached:
        names = "cachedDataType cachedLength cachedPrecision cachedScale cachedCodepage"
    return dict(zip(names.split(), values, strict=True))


class Component:
    def __init__(self, flow, name, kind, connection=None, fate="fail", **properties):
        self.flow, self.name, self.old = flow, name, flow.package.old
        self.fates = dict.fromkeys(
            ("errorRowDisposition", "truncationRowDisposition"), DISPOSITIONS[fate]
        )
        class_id = OLD_CLASSES.get(kind, UNLISTED_CLASS) if self.old else f"Microsoft.{kind}"
        self.element = member(flow.pipeline, "component", name=name, componentClassID=class_id)
        self.id = self.identify(self.element, f"{flow.path}\\{name}")
        self.properties(self.element, **properties)
        if connection:
            wanted = connection.id if self.old else f"Package.ConnectionManagers[{connection.name}]"
            member(self.element, "connection", connectionManagerID=wanted)

    def identify(self, element, path):
        element.set(
            *(("id", str(next(self.flow.package.numbers))) if self.old else ("refId", path))
        )
        return element.get("id") or path

    def reference(self, lineage):
        return lineage if self.old else f"#{{{lineage}}}"

    def properties(self, element, **values):
        for name, value in values.items():
            member(element, "property", "properties", name=name).text = text_of(value)

    def input(self, rows, name="Input", **attributes):
        self.port = member(self.element, "input", name=name, **attributes)
        self.port_id = self.identify(self.port, f"{self.id}.Inputs[{name}]")
        self.arriving, self.used = rows.columns, {}
        member(self.flow.pipeline, "path", startId=rows.id, endId=self.port_id)

    def use(self, name, attributes=None, **properties):
        """The input column for `name`, and its id."""
        column = self.arriving[name]
        if name not in self.used:
            cached = {"cachedName": column.name, **type_attributes(column.type, cached=True)}
            cached = {"name": ""} if self.old else cached
            element = member(self.port, "inputColumn", lineageId=column.lineage, **cached)
            self.used[name] = element, self.identify(element, f"{self.port_id}.Columns[{name}]")
        self.used[name][0].attrib.update(attributes or {})
        self.properties(self.used[name][0], **properties)
        return self.used[name][1]

    def lineage(self, name):
        self.use(name)
        return self.reference(self.arriving[name].lineage)

    def formula(self, text):
        def saved(found):
            return "#" + self.lineage(found[1]).removeprefix("#")

        def friendly(found):
            return found[1] if found[1].isidentifier() else f"[{found[1]}]"

        stored = re.sub(r"\{([^{}]+)\}", saved, re.sub(r"\b(?!NULL)([A-Z]+)\(", r"[\1](", text))
        return {"Expression": stored, "FriendlyExpression": re.sub(r"\{([^{}]+)\}", friendly, text)}

    def output(self, name="Output", same_rows=True, attributes=None, **properties):
        element = member(self.element, "output", name=name, **(attributes or {}))
        if same_rows or self.old:
            element.set("synchronousInputId", self.port_id if same_rows else "0")
        self.properties(element, **properties)
        columns = dict(self.arriving) if same_rows else {}
        return Rows(self.identify(element, f"{self.id}.Outputs[{name}]"), element, columns)

    def make(self, rows, name, spelling, attributes=None, **properties):
        given = type_attributes(spelling) | (attributes or {})
        element = member(rows.element, "outputColumn", name=name, **given)
        lineage = self.identify(element, f"{rows.id}.Columns[{name}]")
        element.set("lineageId", lineage)
        self.properties(element, **properties)
        rows.columns[name if name not in rows.columns else f"{self.name}.{name}"] = Column(
            name, spelling, lineage
        )

    def external(self, port, port_id, name, spelling):
        element = member(port, "externalMetadataColumn", name=name, **type_attributes(spelling))
        path = f"{port_id}.ExternalColumns[{name}]"
        return {"externalMetadataColumnId": self.identify(element, path)}

    def with_errors(self, rows, same_rows=True, **columns):
        errors = self.output("Errors", same_rows, {"isErrorOut": True})
        for name, spelling in columns.items():
            self.make(errors, name, spelling)
        self.make(errors, "ErrorCode", "DT_I4", {"specialFlags": 1})
        self.make(errors, "ErrorColumn", "DT_I4", {"specialFlags": 2})
        rows.errors = errors
        return rows


class Flow(Node):
    def component(self, name, kind, rows=None, connection=None, fate="fail", **properties):
        component = Component(self, name, kind, connection, fate, **properties)
        if rows:
            component.input(rows)
        return component

    def source(self, name, connection=None, fate="fail", by=(), settings=None, **columns):
        """An OLE DB Source of the table of its name, or a Flat File Source."""
        is_flat = connection and connection.name.endswith((".csv", ".txt"))
        settings = dict(settings or {})
        each = {"FastParse": settings.pop("FastParse", False)} if is_flat else {}
        defaults = {"AccessMode": 0, "OpenRowset": f"[dbo].[{name}]", "SqlCommand": ""}
        settings = ({"RetainNulls": False} if is_flat else defaults) | settings
        kind = "FlatFileSource" if is_flat else "OLEDBSource"
        source = self.component(name, kind, None, connection, fate, **settings)
        rows = source.output(same_rows=False, attributes={"isSorted": bool(by)})
        for column, spelling in columns.items():
            outer, _, own = spelling.rpartition(" as ")
            link = source.external(rows.element, rows.id, column, outer or own)
            place = {"sortKeyPosition": by.index(column) + 1} if column in by else {}
            source.make(rows, column, own, source.fates | link | place, **each)
        owned = {column: made.type for column, made in rows.columns.items()}
        return source.with_errors(rows, False, **({"Line": "DT_NTEXT"} if is_flat else owned))

    def destination(self, name, rows, connection=None, fate="fail", **mapped):
        """`mapped` gives each outside column's source, or its source and its own type."""
        is_flat = connection and connection.name.endswith((".csv", ".txt"))
        kind = "FlatFileDestination" if is_flat else "OLEDBDestination"
        settings = {} if is_flat else {"AccessMode": 3, "OpenRowset": f"[dbo].[{name}]"}
        sink = self.component(name, kind, None, connection, **settings)
        sink.input(rows, errorRowDisposition=DISPOSITIONS[fate])
        for outer, source in (mapped or {column: column for column in rows.columns}).items():
            source, spelling = source if isinstance(source, tuple) else (source, None)
            link = sink.external(
                sink.port, sink.port_id, outer, spelling or rows.columns[source].type
            )
            sink.use(source, link)
        return None if is_flat else sink.with_errors(Rows("", None, {})).errors

    def derive(self, name, rows, fate="fail", **columns):
        """An expression alone replaces its column; with a type it makes a new one."""
        derive = self.component(name, "DerivedColumn", rows, fate=fate)
        output = derive.output()
        for column, formula in columns.items():
            if isinstance(formula, str):
                derive.use(
                    column, derive.fates | {"usageType": "readWrite"}, **derive.formula(formula)
                )
            else:
                derive.make(output, column, formula[1], derive.fates, **derive.formula(formula[0]))
        return derive.with_errors(output)

    def split(self, name, rows, fate="fail", default="Rest", **cases):
        """The default output, with the others under their names. They are saved out of order."""
        split = self.component(name, "ConditionalSplit", rows, fate=fate)
        others = {
            case: split.output(case, True, split.fates, EvaluationOrder=at, **split.formula(text))
            for at, (case, text) in reversed(list(enumerate(cases.items())))
        }
        rest = split.output(default, IsDefaultOut=True)
        rest.others = others
        return split.with_errors(rest)

    def convert(self, name, rows, fate="fail", fast=False, **columns):
        convert = self.component(name, "DataConvert", rows, fate=fate)
        output = convert.output()
        for column, (source, spelling) in columns.items():
            settings = {"SourceInputColumnLineageID": convert.lineage(source), "FastParse": fast}
            convert.make(output, column, spelling, convert.fates, **settings)
        return convert.with_errors(output)

    def copy(self, name, rows, **columns):
        copy = self.component(name, "CopyMap", rows)
        output = copy.output()
        for column, source in columns.items():
            copy.make(output, column, rows.columns[source].type, copyColumnId=copy.lineage(source))
        return output

    def multicast(self, name, rows):
        multicast = self.component(name, "Multicast", rows)
        return multicast.output("One"), multicast.output("Two")

    def passing(self, name, kind, rows, **properties):
        return self.component(name, kind, rows, **properties).output()

    def union(self, name, *inputs, by=()):
        """A Union All, or with `by` a Merge. Columns are mapped by name."""
        union = self.component(name, "Merge" if by else "UnionAll")
        output = union.output(same_rows=False, attributes={"isSorted": bool(by)})
        for column, made in inputs[0].columns.items():
            place = {"sortKeyPosition": by.index(column) + 1} if column in by else {}
            union.make(output, column, made.type, place)
        for number, rows in enumerate(inputs, 1):
            union.input(rows, f"Input {number}")
            for column in (column for column in rows.columns if column in output.columns):
                lineage = union.reference(output.columns[column].lineage)
                union.use(column, OutputColumnLineageID=lineage)
        return output

    def sort(self, name, rows, unique=False, flags=0, **positions):
        sort = self.component(name, "Sort", rows, EliminateDuplicates=unique)
        output = sort.output(same_rows=False, attributes={"isSorted": True})
        for column, made in rows.columns.items():
            at = positions.get(column, 0)
            sort.use(column, NewSortKeyPosition=at, NewComparisonFlags=flags)
            saved = {"sortKeyPosition": at, "comparisonFlags": flags}
            sort.make(output, column, made.type, saved, SortColumnId=sort.lineage(column))
        return output

    def aggregate(self, name, rows, **columns):
        """Each column is its AggregationType, its source and its type."""
        aggregate = self.component(name, "Aggregate", rows)
        output = aggregate.output(same_rows=False)
        for column, (code, source, spelling) in columns.items():
            lineage = aggregate.lineage(source) if source else 0
            aggregate.make(
                output, column, spelling, AggregationColumnId=lineage, AggregationType=code
            )
        return output

    def join(self, name, left, right, how, nulls_equal=True, **columns):
        """Each column is its side, 0 or 1, and its source."""
        settings = {"JoinType": how, "NumKeyColumns": 1, "TreatNullsAsEqual": nulls_equal}
        join = self.component(name, "MergeJoin", **settings)
        output, ids = join.output(same_rows=False), {}
        for side, rows in enumerate((left, right)):
            join.input(rows, ("Left", "Right")[side])
            ids |= {(side, column): join.use(column) for column in rows.columns}
        for column, (side, source) in columns.items():
            spelling = (left, right)[side].columns[source].type
            join.make(output, column, spelling, InputColumnID=join.reference(ids[side, source]))
        return output

    def lookup(self, name, rows, on, connection=None, fate="fail", settings=None, **added):
        settings = {"SqlCommand": f"select * from [dbo].[{name}]"} | (settings or {})
        lookup = self.component(name, "Lookup", rows, connection, fate, **settings)
        lookup.use(on, JoinToReferenceColumn=on)
        output = lookup.output("Match", True, {"errorRowDisposition": DISPOSITIONS[fate]})
        for column, spelling in added.items():
            lookup.make(output, column, spelling, lookup.fates, CopyFromReferenceColumn=column)
        output.others = {"No Match": lookup.output("No Match")}
        return lookup.with_errors(output)

    def extract(self, name, rows, text, **settings):
        extract = self.component(name, "TermExtraction", rows, **{"WordOrPhrase": 0} | settings)
        extract.use(text)
        output = extract.output(same_rows=False)
        extract.make(output, "Term", "DT_WSTR,128")
        extract.make(output, "Score", "DT_R8")
        return output

    def find_terms(self, name, rows, text, passed):
        find = self.component(name, "TermLookup", rows, RefTermTable="Terms", RefTermColumn="Term")
        find.use(text, InputColumnType=1)
        find.use(passed, InputColumnType=0)
        output = find.output(same_rows=False)
        find.make(output, "Term", "DT_WSTR,128")
        find.make(output, "Frequency", "DT_I4")
        find.make(output, passed, rows.columns[passed].type, CustomLineageID=find.lineage(passed))
        return output
