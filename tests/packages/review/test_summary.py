from pathlib import Path

import ssisexpr

from ..builder import Package
from .projects import SECRET, database, orders, with_secrets
from .test_estate_lineage import running


def summary(folder, schema=(), **packages):
    for name, package in packages.items():
        package.write(folder / f"{name}.dtsx")
    return ssisexpr.describe_packages(folder, schema=schema).summary


def test_counts_and_causes(tmp_path):
    scripted, parent, broken = Package(), Package(), running("")
    scripted.script("One")
    scripted.script("Two")
    parent.call("Call", "Scripted.dtsx")
    found = summary(tmp_path, Load=orders(), Scripted=scripted, Parent=parent, Broken=broken)
    assert found["tasks"] == {
        "Execute SQL Task": 2,
        "Script Task": 2,
        "Data Flow Task": 1,
        "Execute Package Task": 1,
    }
    assert found["components"]["Merge Join"] == 1
    assert found["runnable"] == 1
    assert found["blockers"] == {"Script Task": 2, "A mistake that SSIS would reject too": 1}
    assert [Path(file).stem for file in found["order"]] == ["Broken", "Load", "Parent"]


def test_each_server_comes_once_and_no_file_is_one(tmp_path):
    package = running("SELECT a FROM Far.Shop.dbo.T", server=".")
    package.connection("Again", "Data Source=(local);")
    package.connection("Book", r"Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\a.accdb;")
    assert summary(tmp_path, P=package)["servers"] == [".", "Far"]


def test_the_order_follows_a_schema(tmp_path):
    script = tmp_path / "s.sql"
    script.write_text(
        "CREATE TABLE Dim (k int PRIMARY KEY) CREATE TABLE Fact (k int REFERENCES Dim (k))\n"
        "GO\nCREATE PROC FillDim AS INSERT Dim VALUES (1)"
    )
    packages = {"A": running("INSERT Fact VALUES (1)"), "B": running("EXEC FillDim")}
    found = summary(tmp_path, [("Shop", script)], **packages)
    assert [Path(file).stem for file in found["order"]] == ["B", "A"]
    script.write_text("INSERT Missing VALUES (1)")
    assert "failed to load" in summary(tmp_path, [("Shop", script)])["notes"][0]


def test_it_shows_no_secret(tmp_path):
    package = with_secrets()
    database(package, "Computed").computed("ServerName", "@[$Package::Pin]")
    found = summary(tmp_path, P=package)
    assert SECRET not in str(found)
    assert "here" in found["servers"]
