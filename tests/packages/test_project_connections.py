"""Which .conmgr file is a package's connection, where leftovers lie beside the project's."""

import zipfile
from types import SimpleNamespace

import pytest

import ssisexpr

from .builder import Package
from .task_builder import sql

ID, OTHER_ID = (f"{{{digit * 8}-0000-0000-0000-000000000000}}" for digit in "AB")


def manager(here, file, name=None, identity=ID, database=None):
    """By default its name and its database are its file's."""
    return here.write(
        f"{file}.conmgr",
        f"""<DTS:ConnectionManager xmlns:DTS="www.microsoft.com/SqlServer/Dts"
        DTS:ObjectName="{name or file}" DTS:DTSID="{identity}" DTS:CreationName="OLEDB">
        <DTS:ObjectData><DTS:ConnectionManager
        DTS:ConnectionString="Data Source=sql.invalid;Initial Catalog={database or file};"/>
        </DTS:ObjectData></DTS:ConnectionManager>""",
    )


def project(here, *files, name="Load.dtproj", package="P"):
    listed = "".join(f'<S:ConnectionManager S:Name="{file}.conmgr"/>' for file in files)
    return here.write(
        name,
        f"""<Project><S:Project xmlns:S="www.microsoft.com/SqlServer/SSIS">
        <S:Packages><S:Package S:Name="{package}.dtsx"/></S:Packages>
        <S:ConnectionManagers>{listed}</S:ConnectionManagers></S:Project></Project>""",
    )


def asking(called=None):
    """A package that uses the id in a task, and the name too if it is `called` so in a flow."""
    package = Package()
    package.variable("Db", "")
    sql(package, "Ask", SimpleNamespace(id=ID), "SELECT DB_NAME()", into={0: "User::Db"})
    if called:
        flow = package.flow(Disabled=True)
        flow.source("Read", package.connection("Own"), Id="DT_I4")
        use = next(flow.element.iter("connection"))
        use.set("connectionManagerID", f"{ID}:external")
        use.set("connectionManagerRefId", f"Project.ConnectionManagers[{called}]")
    return package


def database(here, package):
    return here.execute(package).variables["User::Db"]


@pytest.mark.parametrize("called", [None, "Shop", "Old"])
def test_the_project_decides_between_files_with_one_id(here, called):
    manager(here, "Old"), manager(here, "Shop"), project(here, "SHOP")
    assert database(here, asking(called)) == "Shop"


def test_of_several_projects_the_one_that_lists_the_package_decides(here):
    manager(here, "Old"), manager(here, "Shop")
    project(here, "Old", name="A.dtproj", package="Other"), project(here, "Shop")
    assert database(here, asking()) == "Shop"


def test_an_archive_has_its_list_too(here):
    files = [manager(here, "Old"), manager(here, "Shop"), here.write("P.dtsx", asking())]
    with zipfile.ZipFile("Shop.ispac", "w") as archive:
        for file in (*files, project(here, "Shop", name="@Project.manifest")):
            archive.write(file, file.name)
    assert database(here, "Shop.ispac") == "Shop"


@pytest.mark.parametrize("called", [None, "Shop"])
def test_a_leftover_does_not_replace_a_listed_file_that_is_missing(here, called):
    manager(here, "Old"), project(here, "Shop")
    assert [
        c.name
        for c in ssisexpr.load_package(here.write("P.dtsx", asking(called))).saved.connections
        if c.id == ID
    ] == []


def test_without_a_project_the_name_in_a_flow_decides(here):
    manager(here, "Old"), manager(here, "Shop")
    assert database(here, asking("Shop")) == "Shop"


@pytest.mark.parametrize("identity", [ID, OTHER_ID])
def test_a_copy_with_the_same_name_is_not_the_connection(here, identity):
    manager(here, "Copy", "Shop", identity), manager(here, "Shop")
    package = here.write("P.dtsx", asking())
    setting = {r"\Package.Connections[Shop].InitialCatalog": "Trial"}
    assert database(here, package) == "Shop"
    assert here.execute(package, set=setting).variables["User::Db"] == "Trial"


def test_files_that_nothing_tells_apart_are_refused_only_if_they_differ_and_are_used(here):
    manager(here, "Old", database="Shop"), manager(here, "Shop")
    assert database(here, asking()) == "Shop"
    manager(here, "Old")
    assert here.execute(Package()).succeeded
    with pytest.raises(ssisexpr.InputError, match=r"Old\.conmgr or .*Shop\.conmgr"):
        database(here, asking())


def test_a_diff_sees_that_the_project_lists_another_file(here):
    for folder, listed in (("old", "Old"), ("new", "Shop")):
        for name in ("Old", "Shop"):
            manager(here, f"{folder}/{name}", name, database=name)
        project(here, listed, name=f"{folder}/Load.dtproj")
        here.write(f"{folder}/P.dtsx", asking())
    assert "Shop" in ssisexpr.diff_packages("old", "new").to_text()
