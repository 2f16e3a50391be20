"""Adds tasks, loops and constraints to the packages of `builder`."""

from itertools import pairwise

from .builder import DTS, VARIANTS, Rows, child

OUTCOMES = {"success": 0, "failure": 1, "completion": 2}
DIMENSION_OUTPUTS = ("Unchanged", "New", "Fixed", "Changing", "Historical", "Inferred")


def with_data(parent, name, kind, tag, settings=None, **saved):
    task = parent.task(name, f"Microsoft.{kind}", **(settings or {}))
    task.data = child(child(task.element, DTS + "ObjectData"), tag, **saved)
    return task


def server(package, name="Shop", **settings):
    text = f"Data Source=sql.invalid;Initial Catalog={name};Provider=MSOLEDBSQL.1;"
    return package.connection(name, text, **settings)


def sql(parent, name, connection, text, given=(), into=None, settings=None, **saved):
    """Each of `given` is a name, a variable, a type's code and perhaps a direction.

    `into` maps columns of a single row to variables.
    """
    saved = ({"ResultType": "ResultSetType_SingleRow"} if into else {}) | saved
    saved |= {"Connection": connection.id, "SqlStatementSource": text}
    task = with_data(parent, name, "ExecuteSQLTask", "SqlTaskData", settings, **saved)
    for marker, variable, code, *direction in given:
        binding = {"DataType": code, "ParameterDirection": (*direction, "Input")[0]}
        child(
            task.data, "ParameterBinding", ParameterName=marker, DtsVariableName=variable, **binding
        )
    for column, variable in (into or {}).items():
        child(task.data, "ResultBinding", ResultName=column, DtsVariableName=variable)
    return task


def trace(parent, name, expression=None):
    """Adds its name, or an expression's text, to User::Trace."""
    added = expression or f'"{name}"'
    return parent.assignment(name, f'@Trace = @Trace + {added} + ";"')


def failing(parent, name="Break", **settings):
    return parent.assignment(name, '(DT_I4)"one"').set(**settings)


def file_task(parent, name, operation, source, destination=None, overwrite=False):
    """An end is a variable's name or a path."""
    saved = {"TaskOperationType": operation, "TaskOverwriteDestFile": overwrite}
    for end, given in (("Source", source), ("Destination", destination)):
        if given and "::" not in given:
            given = "User::" + parent.package.variable(f"{name} {end}", given).name
        saved |= {f"Task{end}Path": given, f"TaskIs{end}Variable": bool(given)}
    return with_data(parent, name, "FileSystemTask", "FileSystemData", **saved)


def call(parent, name, file, **parameters):
    task = with_data(parent, name, "ExecutePackageTask", "ExecutePackageTask")
    child(task.data, "UseProjectReference").text = "True"
    child(task.data, "PackageName").text = file
    for parameter, variable in parameters.items():
        binding = child(task.data, "ParameterAssignment")
        child(binding, "ParameterName").text = parameter
        child(binding, "BindedVariableOrParameterName").text = variable
    return task


def script(parent, name, source="", **saved):
    task = with_data(parent, name, "ScriptTask", "ScriptProject", Language="CSharp", **saved)
    child(task.data, "ProjectItem", Name="ScriptMain.cs").text = source
    return task


def sequence(parent, name, **settings):
    return parent.task(name, "STOCK:SEQUENCE", **settings)


def for_loop(parent, name, first, test, step, **settings):
    expressions = {"InitExpression": first, "EvalExpression": test, "AssignExpression": step}
    return parent.task(name, "STOCK:FORLOOP", **expressions, **settings)


def foreach(parent, name, tag, *variables, **saved):
    loop = parent.task(name, "STOCK:FOREACHLOOP")
    enumerator = child(loop.element, DTS + "ForEachEnumerator")
    loop.data = child(child(enumerator, DTS + "ObjectData"), tag, **saved)
    for at, variable in enumerate(variables):
        loop.node("ForEachVariableMapping", f"Mapping {at}", VariableName=variable, ValueIndex=at)
    return loop


def file_loop(parent, name, folder, pattern, variable, form=0, recurse=0):
    loop = foreach(parent, name, "ForEachFileEnumeratorProperties", variable)
    saved = {
        "Folder": folder,
        "FileSpec": pattern,
        "FileNameRetrievalType": form,
        "Recurse": recurse,
    }
    for setting, value in saved.items():
        child(loop.data, "FEFEProperty", **{setting: value})
    return loop


def item_loop(parent, name, variable, values):
    loop = foreach(parent, name, "FEIEItems", variable)
    for value in values:
        child(
            child(loop.data, "FEIEItem"), "FEIEItemValue", Type=VARIANTS[type(value)], Value=value
        )
    return loop


def link(parent, before, after, outcome="success", expression="", needs_all=True):
    node = parent.constraint(before, after, expression, 3 if expression else 2)
    node.set(Value=OUTCOMES[outcome], LogicalAnd=needs_all)


def chain(parent, *tasks):
    for before, after in pairwise(tasks):
        link(parent, before, after)


def configuration(package, kind, source, target=""):
    package.set(EnableConfig=True)
    settings = {"ConfigurationString": source, "ConfigurationVariable": target}
    package.node("Configuration", "Settings", ConfigurationType=kind, **settings)


def command(flow, name, rows, connection, text, *columns, fate="fail", outputs=(), by_name=False):
    """An OLE DB Command whose markers take `columns` in order."""
    component = flow.component(name, "OLEDBCommand", None, connection, fate, SqlCommand=text)
    component.input(rows, **component.fates)
    for at, column in enumerate(columns):
        mapped = component.external(
            component.port,
            component.port_id,
            f"@{column}" if by_name else f"Param_{at}",
            rows.columns[column].type,
        )
        parameter = component.port.find("externalMetadataColumns")[-1]
        component.properties(parameter, DBParamInfoFlags=67 if column in outputs else 65)
        component.use(column, mapped)
    return component.with_errors(component.output())


def table(flow, name, rows, connection, saved_name, fate="fail", unmapped=None, **settings):
    """A fast load of every column into its namesake. `unmapped` are the table's other columns."""
    settings = {"AccessMode": 3, "FastLoadOptions": "TABLOCK,CHECK_CONSTRAINTS"} | settings
    sink = flow.component(
        name, "OLEDBDestination", None, connection, fate, OpenRowset=saved_name, **settings
    )
    sink.input(rows, **sink.fates)
    for column, spelling in (unmapped or {}).items():
        sink.external(sink.port, sink.port_id, column, spelling)
    for column, made in rows.columns.items():
        sink.use(column, sink.external(sink.port, sink.port_id, column, made.type))
    return sink.with_errors(Rows("", None, {})).errors


def only(rows, *names):
    """The same rows, for a destination that maps only some of their columns."""
    return Rows(rows.id, rows.element, {name: rows.columns[name] for name in names})


def dimension(flow, rows, connection, saved_name, key, changing, historical):
    """What the wizard builds, with the dates ValidFrom and ValidTo."""
    current = "[ValidFrom] IS NOT NULL AND [ValidTo] IS NULL"
    compare = flow.component(
        "Compare",
        "SCD",
        rows,
        connection,
        SqlCommand=f"SELECT [{key}], [{changing}], [{historical}] FROM {saved_name}",
        CurrentRowWhere=current,
        IncomingRowChangeType=1,
    )
    for name, role in ((key, 1), (changing, 2), (historical, 3)):
        mapped = compare.external(compare.port, compare.port_id, name, rows.columns[name].type)
        compare.use(name, mapped, ColumnType=role)
    routed = {name: compare.output(name) for name in DIMENSION_OUTPUTS}
    now = "(DT_DBTIMESTAMP)@[System::StartTime]", "DT_DBTIMESTAMP"
    update = f"UPDATE {saved_name} SET [{{}}] = ? WHERE [{key}] = ? AND [ValidTo] IS NULL"
    command(
        flow, "Overwrite", routed["Changing"], connection, update.format(changing), changing, key
    )
    ending = flow.derive("End now", routed["Historical"], ValidTo=now)
    expired = command(flow, "Expire", ending, connection, update.format("ValidTo"), "ValidTo", key)
    new = flow.derive("Start now", flow.union("New rows", routed["New"], expired), ValidFrom=now)
    table(flow, "Insert", new, connection, saved_name)
