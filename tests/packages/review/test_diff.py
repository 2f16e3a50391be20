import re
import xml.etree.ElementTree as ET
import zipfile

import pytest

import ssisexpr

from ..builder import DTS, Package, child
from ..test_listing import project_params
from .projects import database, orders, shuffled, with_new_ids, with_secrets


def changes(here, old, new):
    found = ssisexpr.diff_packages(here.write("old.dtsx", old), here.write("new.dtsx", new))
    return list(map(str, found.changes))


def test_a_join_type_is_told_in_words(here, package):
    here.write("a.dtsx", orders(package.old))
    here.write("b.dtsx", orders(package.old, join=1))
    text = here.call("diff", "a.dtsx", "b.dtsx", status=1).stdout
    assert text == "b.dtsx, Fill\n  Merge Join 'Orders': join type inner → left\n"
    (change,) = here.json("diff", "a.dtsx", "b.dtsx", status=1)
    assert (change["saved_as"], change["old"], change["new"]) == ("JoinType", "inner", "left")


def test_ids_order_and_stamps_do_not_count(here, package):
    here.write("a.dtsx", orders(package.old))
    here.write(
        "b.dtsx", shuffled(orders(package.old, first=70)).set(VersionBuild=9, CreatorName="x")
    )
    assert here.call("diff", "a.dtsx", "b.dtsx").stdout == ""


def test_the_two_layouts_of_one_package_are_the_same(here):
    assert changes(here, orders(old=True), orders(old=False)) == []


def test_a_renamed_task_and_component_are_followed(here, package):
    new = orders(package.old, 0, "Load all", "Both", "{Qty} + {Price}", first=70)
    assert changes(here, orders(package.old), new) == [
        "Data Flow Task 'Load all': renamed from 'Fill'",
        "Merge Join 'Both': renamed from 'Orders'",
        "Merge Join 'Both': join type inner → full",
        "Derived Column 'Add', column 'Total': expression Qty * Price → Qty + Price",
    ]


def test_a_task_is_moved_added_and_removed(here, package):
    new = Package(package.old)
    package.sql("Kept", "DELETE A", shop := database(package))
    package.sql("Gone", "DELETE B", shop)
    new.task("Box", "STOCK:SEQUENCE").sql("Kept", "DELETE A\nWHERE 1 = 1", database(new))
    assert changes(here, package, new) == [
        "Execute SQL Task 'Gone': removed\n    SQL: DELETE B",
        "Sequence Container 'Box': added\n    holds Execute SQL Task 'Kept'",
        "Execute SQL Task 'Kept': moved from 'the package' to 'Box'",
        "Execute SQL Task 'Kept': SQL changed\n      DELETE A\n    + WHERE 1 = 1",
    ]


def test_mappings_paths_and_constraints(here):
    def made(source, is_redirected, outcome):
        package = Package()
        shop, flow = database(package), package.flow()
        package.constraint(package.sql("First", "PRINT 1", shop), flow).set(Value=outcome)
        rest = flow.split("S", flow.source("In", shop, A="DT_I4", B="DT_I4"), Big="{A} > 1")
        flow.destination("Out", rest["Big"] if is_redirected else rest, shop, X=source)
        return package

    assert changes(here, made("A", False, 0), made("B", True, 1)) == [
        "Constraint from 'First' to 'Flow': outcome success → failure",
        "OLE DB Destination 'Out': rows from 'S' (Rest) → 'S' (Big)",
        "OLE DB Destination 'Out', external column 'X': filled from A → B",
    ]


def test_order_counts_where_it_changes_a_result(here):
    new = orders()
    for element in new.element.iter():
        if element.tag in ("inputs", "inputColumns", "outputColumns", DTS + "FlatFileColumns"):
            element[:] = element[::-1]
    assert changes(here, orders(), new) == [
        "Connection 'orders.csv': order of columns Item, Qty → Qty, Item",
        "Merge Join 'Orders': order of inputs Left, Right → Right, Left",
    ]


def test_a_setting_that_nothing_here_understands_is_found(here):
    def made(speed):
        package = Package()
        data = child(child(package.task("Odd", "Acme.Task").element, DTS + "ObjectData"), "Acme")
        child(child(data, "Engine"), "Gear", Name="Top", Speed=speed)
        return package

    assert changes(here, made(1), made(2)) == ["Task 'Odd': Engine Gear Top Speed 1 → 2"]


def test_only_a_last_value_that_moves_by_itself_is_a_stamp(here):
    def made(saved):
        package = Package()
        package.variable("Now", saved, "(DT_WSTR,30)GETDATE()")
        package.variable("Name", saved, '@Now + ".csv"')
        package.variable("Plain", saved)
        return package

    assert changes(here, made("a"), made("b")) == ["Variable 'User::Plain': value a → b"]


def test_a_changed_secret_is_reported_without_its_values(here):
    found = changes(here, with_secrets(), with_secrets("C0rrect"))
    assert len(found) == 9
    assert all(each.endswith("changed (a secret)") for each in found)


def test_folders_and_archives(here):
    for folder, limit in (("old", 1), ("new", 2)):
        here.write(f"{folder}/Project.params", project_params(Limit=str(limit)))
        here.write(f"{folder}/Same.dtsx", orders())
        here.write(f"{folder}/{folder} name.dtsx", Package().set(DTSID="{1}"))
        here.write(f"{folder}/Only {folder}.dtsx", Package().set(DTSID=folder))
        here.write(f"{folder}/Bad.dtsx", f"<{folder}")
    found = here.json("diff", "old", "new", status=1)
    assert [(each["file"], each["kind"]) for each in found] == [
        ("Project", "changed"),
        ("Bad.dtsx", "unreadable"),
        ("Only new.dtsx", "added"),
        ("Only old.dtsx", "removed"),
        ("new name.dtsx", "renamed"),
    ]
    with zipfile.ZipFile("new.ispac", "w") as archive:
        for path in (here.folder / "new").iterdir():
            archive.write(path, path.name)
    here.call("diff", "new", "new.ispac")
    here.call("diff", "old", "nowhere", status=2)


def test_real_packages_are_the_same_under_new_ids(here, outside):
    for path in sorted((outside / "packages").glob("c*/*.dtsx"))[::3]:
        saved = path.read_text("utf-8")
        assert changes(here, saved, with_new_ids(saved)) == [], path.name


# Ids, stamps, layout, labels, and what the designer copies from another setting
CANNOT_CHANGE_A_RESULT = re.compile(
    r"""\w+\.(refId|id|DTSID|CreationName|ExecutableType|cached\w+|description|lineageId|space)
    | Executable\.(Creat\w+|Version\w+|LastModified\w+|PackageType|TaskContact|ThreadHint)
    | (property|connection|path)\.(?!text|startId|endId)\w+
    | Property\.(DataType|PackageFormatVersion)
    | (PrecedenceConstraint|ForEach\w+)\.ObjectName | PackageParameter\.DataType
    | DesignTimeProperties\.text | (pipeline|component)\.(version|contactInfo)
    | EventHandler\.EventID
    | \w+\.(errorOrTruncationOperation|isUsed|IncludeInDebugDump|VSTA\w+)""",
    re.VERBOSE,
)
OPPOSITES = {"true": "false", "false": "true", "True": "False", "False": "True", "-1": "0"}


def settings_in(tree):
    """Each attribute and text, with the name of its kind."""
    for element in tree.iter():
        tag = element.tag.rpartition("}")[2]
        for attribute in element.attrib:
            yield f"{tag}.{attribute.rpartition('}')[2]}", element, attribute
        if not len(element) and (element.text or "").strip():
            name = element.get(DTS + "Name") if tag == "Property" else "text"
            yield f"{tag}.{name}" + f" {element.get('name')}" * (tag == "property"), element, None


@pytest.mark.parametrize("folders", ["[a-c]*", "[d-t]*"])
def test_each_kind_of_saved_setting_is_found(tmp_path, outside, folders):
    tried, missed = set(), []
    old, new = tmp_path / "old.dtsx", tmp_path / "new.dtsx"
    for path in sorted(
        (outside / "packages").glob(f"{folders}/*.dtsx"), key=lambda p: p.stat().st_size
    ):
        tree = ET.parse(path)
        tree.write(old)
        for kind, element, attribute in settings_in(tree):
            if (
                kind in tried
                or CANNOT_CHANGE_A_RESULT.fullmatch(kind)
                or old.stat().st_size > 150_000
            ):
                continue
            tried.add(kind)
            saved = element.text, dict(element.attrib)
            text = element.get(attribute) if attribute else element.text
            other = OPPOSITES.get(text) or (str(int(text) + 1) if text.isdecimal() else text + "x")
            if attribute:
                element.set(attribute, other)
            else:
                element.text = other
            tree.write(new)
            element.text, element.attrib = saved
            missed += [] if ssisexpr.diff_packages(old, new) else [f"{kind} in {path.name}"]
    assert missed == []
    assert len(tried) > 120


@pytest.mark.parametrize("declare", [Package.variable, Package.parameter])
@pytest.mark.parametrize("values", [(" ", "\t"), ("", "\n"), ("True", "true")])
def test_every_character_of_a_text_value_counts(here, declare, values):
    pair = Package(), Package()
    for package, value in zip(pair, values, strict=True):
        declare(package, "Setting", value)
    assert len(changes(here, *pair)) == 1
