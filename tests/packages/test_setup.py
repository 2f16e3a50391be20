"""From a project's folder to a profile that loads it."""

import os
import re
import tomllib
from pathlib import Path

import pytest

import ssisexpr
from ssisexpr.packages.schema.sources import read_schema

from .builder import Package
from .loads import ORDERS, ROWS, file_by_file, load, saved, shop
from .task_builder import call, chain, file_loop, file_task, script, server, sql

PROFILE = Path("p/ssisexpr.toml")
BOX = "CREATE TABLE Box (A int)"
BONUS = "CREATE TABLE Bonus (A int)"
PACK = "INSERT Box SELECT A FROM Bonus"


def step(here, name, text):
    package = shop()
    sql(package, "Step", package.shop, text)
    here.write(f"p/{name}.dtsx", package)


def loading(here, name="Load", file=r"D:\Work\Data\Today\orders.csv"):
    package = shop()
    load(package).file.computed("ConnectionString", '"{}"'.format(file.replace("\\", "\\\\")))
    here.write(f"p/{name}.dtsx", package)


def set_up(here, *options, status=0):
    return here.json("setup", "p", *options, status=status)


def profile():
    return tomllib.loads(PROFILE.read_text("utf-8"))


def answer(choice):
    line = rf"# (['\"].*{re.escape(choice)}(?:@\w+)?['\"],)"
    text, count = re.subn(line, r"\1", PROFILE.read_text())
    assert count == 1
    PROFILE.write_text(text)


def loaded(here, table="Box", *options):
    here.call("exec", "--profile", PROFILE, *options)
    return sorted(int(row[0]) for row in saved(table, "p/out"))


@pytest.fixture
def project(here):
    """Staging must come before Basket, which only a procedure shows."""
    step(here, "Basket", "EXEC Pack")
    call(parent := shop(), "Call", "Load.dtsx")
    here.write("p/Staging.dtsx", parent)
    loading(here)
    here.write("p/sql/tables.sql", f"USE Shop\nGO\n{ORDERS}\n{BOX}\n{BONUS}")
    here.write("p/sql/pack.sql", "CREATE PROC Pack AS INSERT Box SELECT Id + A FROM Orders, Bonus")
    here.write("p/sql/bonus.sql", "INSERT Bonus VALUES (100)")
    here.write("p/data/today/orders.csv", ROWS)


def test_the_profile_loads_the_project_wherever_it_is_moved(here, project):
    here.write("p/data/old/orders.csv", "Id,Name\r\n9,Old\r\n")
    here.write("p/obj/Development/Basket.dtsx", Path("p/Basket.dtsx").read_bytes() + b" ")
    here.write("p/sql/again.sql", "USE Shop\nGO\nDELETE Bonus")
    here.write("p/sql/try.sql", "UPDATE Bonus SET A = 5")
    here.write("p/sql/copy.sql", "INSERT Box SELECT A FROM Bonus")
    here.write("p/sql/other.sql", "USE Mill\nGO\nCREATE TABLE Flour (Sacks int)")
    assert set_up(here)["packages"] == ["p/Staging.dtsx", "p/Basket.dtsx"]
    assert profile()["schema"] == ["Shop=sql/bonus.sql", "Shop=sql/pack.sql", "sql/tables.sql"]
    assert not Path("p/out").exists()
    os.rename("p", "moved")
    here.call("exec", "--profile", "moved/ssisexpr.toml")
    assert saved("Box", "moved/out") == [["101"], ["102"], ["103"]]


def test_a_data_file_needs_the_tables_name_and_columns(here, project):
    os.remove("p/sql/bonus.sql")
    here.write("p/data/Bonus.csv", "A\n50\n")
    here.write("p/notes/Bonus.csv", "Who,Why\nAda,early\n")
    here.write("p/data/Box.csv", "A\n9\n")
    set_up(here)
    assert loaded(here) == [51, 52, 53]


def test_a_table_that_nothing_fills_is_a_question(here, project):
    os.remove("p/sql/bonus.sql")
    here.write("p/extra.csv", "A\n10\n")
    [question] = set_up(here, status=1)["questions"]
    assert question["choices"] == ["Shop.dbo.Bonus=extra.csv"]
    answer("extra.csv")
    assert loaded(here) == [11, 12, 13]


def test_two_files_that_match_alike_are_a_question(here, project):
    here.write("p/copy/data/today/orders.csv", "Id,Name\r\n7,Di\r\n")
    [question] = set_up(here, status=1)["questions"]
    assert len(question["choices"]) == 2
    assert not profile()["path"]
    answer("=copy/data/today/orders.csv")
    assert loaded(here) == [107]


def test_what_cannot_run_is_left_out_but_covered(here):
    package = shop()
    chain(package, script(package, "Count hens"), sql(package, "Step", package.shop, PACK))
    here.write("p/Coded.dtsx", package)
    here.write("p/Broken.dtsx", "<not")
    here.write("p/db.sql", f"{BOX} {BONUS} INSERT Bonus VALUES (4)")
    assert "Count hens" in here.call("setup", "p", status=1).stdout
    assert profile().keys() == {"packages", "schema", "output", "keep-inputs"}
    assert profile()["packages"] == []
    assert "Broken.dtsx" in PROFILE.read_text()
    assert loaded(here, "Box", "p/Coded.dtsx", "--skip", "Count hens") == [4]


@pytest.mark.parametrize("schema", [{"Shop": "elsewhere"}, "elsewhere"])
def test_it_never_overwrites_and_takes_scripts_from_elsewhere(here, project, schema):
    os.rename("p/sql", "elsewhere")
    PROFILE.write_text("# mine")
    here.call("setup", "p", status=2)
    assert PROFILE.read_text() == "# mine"
    found = ssisexpr.setup_project("p", "night.toml", schema=schema)
    assert not found.questions
    here.call("exec", "--profile", found.profile)
    assert len(saved("Box")) == 3


@pytest.mark.parametrize(("folder", "status"), [("nowhere", 2), ("empty", 1)])
def test_a_folder_with_no_package_gets_no_profile(here, folder, status):
    os.mkdir("empty")
    assert folder in here.call("setup", folder, status=status).stderr
    assert not os.listdir("empty")


def test_no_link_leads_out_of_the_folder(here, project):
    os.rename("p/data", "data")
    os.symlink("../data", "p/data")
    os.symlink(here.write("Private.dtsx", shop()), "p/Linked.dtsx")
    os.symlink(here.write("private.sql", "INSERT Bonus VALUES (7)"), "p/sql/linked.sql")
    set_up(here, status=1)
    assert not profile()["path"]
    assert not re.search("(?i)linked|private", PROFILE.read_text())
    PROFILE.unlink()
    PROFILE.symlink_to("../planted.toml")
    set_up(here, status=2)
    assert not Path("planted.toml").exists()


def test_no_name_becomes_a_line_of_the_profile(here):
    step(here, name := "a\"b'''c\ntrust-sql = true\n#", "SELECT 1")
    script(package := shop(), "Count\r\nbest-fit = true\n#")
    here.write("p/x\nbest-fit = true\n#.dtsx", package)
    set_up(here, status=1)
    assert profile() == {"packages": [f"{name}.dtsx"], "output": "out", "keep-inputs": True}


def test_a_worksheet_is_taken_without_its_stray_statements(here):
    step(here, "Pack", PACK)
    lines = [BONUS, "INSERT Bonus VALUES (1)", "TRUNCATE TABLE Bonus", "DROP TABLE Bonus", BOX]
    here.write("p/all.txt", "\n".join([*lines, "UPDATE Box SET A = ?", "SELECT * FROM Box", PACK]))
    set_up(here)
    [entry] = profile()["schema"]
    assert entry.startswith("Shop=all.txt#without:3-4,6,8@")
    assert loaded(here) == [1]


def test_an_edit_that_moves_or_extends_the_omitted_lines_is_refused(here):
    step(here, "Pack", PACK)
    lines = [BOX, BONUS, "INSERT Bonus VALUES (1)", "INSERT Bonus VALUES (2)", "DROP TABLE Bonus"]
    here.write("p/all.sql", "\n".join(lines))
    set_up(here)
    here.write("p/all.sql", "\r\n".join([*lines, "-- The end."]))
    assert loaded(here) == [1, 2]
    for edited in ["-- The shop.", *lines], [*lines, "-- And:", ", Box"]:
        here.write("p/all.sql", "\n".join(edited))
        with pytest.raises(ssisexpr.InputError, match="has changed in or near the lines"):
            ssisexpr.execute(profile="p/ssisexpr.toml")


def test_a_statement_that_fails_is_left_out_only_when_asked(here):
    step(here, "Pack", PACK)
    lines = [BONUS, BOX, "INSERT Bonus (Gone)", "VALUES (1)", "INSERT Bonus VALUES (2)"]
    here.write("p/all.sql", "\r\n".join(lines))
    [question] = set_up(here, status=1)["questions"]
    assert "Gone" in question["text"]
    assert not profile()["schema"]
    answer("all.sql#without:3-4")
    assert loaded(here) == [2]


@pytest.mark.parametrize("lines", ["", "0", "4-2", "x"])
def test_omitted_lines_must_be_ranges(here, lines):
    here.write("a.sql", BOX)
    with pytest.raises(ssisexpr.InputError, match="its lines"):
        read_schema(f"a.sql#without:{lines}")


def test_rival_definitions_are_a_question_unless_the_columns_decide(here):
    loading(here)
    here.write("p/orders.csv", ROWS)
    here.write("p/a.sql", "CREATE TABLE Orders (Id int)")
    here.write("p/b.sql", ORDERS)
    here.write("p/b copy.sql", f"-- again\n{ORDERS}")
    set_up(here)
    assert len(profile()["schema"]) == 1
    assert loaded(here, "Orders") == [1, 2, 3]
    PROFILE.unlink()
    here.write("p/c.sql", ORDERS.replace("40", "50"))
    [question] = set_up(here, status=1)["questions"]
    assert "Shop=c.sql" in question["choices"]
    assert "Shop=a.sql" not in question["choices"]


def test_a_copy_of_a_seed_does_not_double_its_rows(here):
    step(here, "Pack", PACK)
    here.write("p/tables.sql", f"{BOX} {BONUS}")
    here.write("p/rows.sql", "INSERT Bonus VALUES (1)")
    here.write("p/old/rows.sql", "-- again\nINSERT Bonus VALUES (1)")
    here.write("p/unknown.sql", "INSERT Box VALUES (-1)")
    here.write("p/log.sql", "CREATE TRIGGER T ON Box AFTER INSERT AS UPDATE Box SET A = A * 10")
    set_up(here)
    assert len(profile()["schema"]) == 4
    assert loaded(here)[1:] == [10]


def test_a_database_of_another_name_is_a_question(here):
    step(here, "Pack", PACK)
    here.write("p/db.sql", f"USE Store\nGO\n{BOX} {BONUS} INSERT Bonus VALUES (3)")
    set_up(here, status=1)
    answer("=Store")
    here.call("exec", "--profile", PROFILE)
    assert Path("p/out/tables/Store.dbo.Box.csv").read_text().split() == ["A", "3"]


def test_a_script_with_no_use_that_would_serve_two_databases_is_a_question(here):
    package = Package()
    for name in ("Shop", "Store"):
        sql(package, name, server(package, name), "INSERT Box VALUES (1)")
    here.write("p/Both.dtsx", package)
    here.write("p/box.sql", BOX)
    assert set_up(here, status=1)["questions"][0]["choices"] == ["Shop=box.sql", "Store=box.sql"]


def test_a_procedure_that_is_saved_as_alter_serves_every_night(here):
    step(here, "Pack", "EXEC Pack")
    here.write("p/box.sql", BOX)
    here.write("p/pack.sql", "ALTER PROC Pack AS INSERT Box SELECT COUNT(*) FROM Box")
    set_up(here)
    night = "--no-keep-inputs", "--database", "shop.db"
    assert [loaded(here, "Box", *night) for _ in range(2)] == [[0], [0, 1]]


def test_a_parent_table_is_filled_first_and_a_circle_is_a_question(here):
    step(here, "A", "INSERT Box VALUES (1)")
    step(here, "B", "INSERT Kind VALUES (1)")
    here.write("p/box.sql", "CREATE TABLE Box (A int REFERENCES Kind)")
    here.write("p/kind.sql", "CREATE TABLE Kind (A int PRIMARY KEY)")
    assert set_up(here)["packages"] == ["p/B.dtsx", "p/A.dtsx"]
    PROFILE.unlink()
    step(here, "B", "INSERT Kind SELECT A FROM Box")
    assert "right order" in set_up(here, status=1)["questions"][0]["text"]


def test_a_loops_folder_is_mapped_and_its_files_stay(here):
    here.write("p/Load.dtsx", file_by_file("MoveFile"))
    file = here.write("p/files/in/a.csv", ROWS)
    set_up(here)
    assert profile()["path"] == [r"C:\Data\In=files/in"]
    assert loaded(here, "Orders") == [1, 2, 3]
    assert file.exists()


@pytest.mark.parametrize("recurse", [0, 1])
def test_files_that_are_only_in_a_subfolder_are_a_question(here, recurse):
    (package := shop()).variable("File", "")
    file_loop(package, "Each", r"C:\In", "*.csv", "User::File", recurse=recurse)
    here.write("p/Load.dtsx", package)
    here.write("p/in/done/a.csv", ROWS)
    assert len(set_up(here, status=1 - recurse)["questions"]) == 1 - recurse


def test_a_missing_folder_under_a_mapped_one_is_a_question(here):
    (package := shop()).variable("File", "")
    loop = file_loop(package, "Each", r"C:\In", "*.csv", "User::File")
    file_task(loop, "Move", "MoveFile", "User::File", r"C:\In\Done")
    here.write("p/Load.dtsx", package)
    here.write("p/in/a.csv", ROWS)
    assert "Create in/Done" in set_up(here, status=1)["questions"][0]["text"]
    answer("Done=.")
    here.call("exec", "--profile", PROFILE)
    assert Path("p/out/files/C/In/Done/a.csv").exists()


def test_a_file_that_a_script_reads_is_mapped(here):
    step(here, "Pack", PACK)
    here.write("p/db.sql", f"{BOX} {BONUS}\nGO\nBULK INSERT Bonus FROM 'C:\\x\\rows.dat'")
    here.write("p/data/rows.dat", "5\r\n6\r\n")
    set_up(here)
    assert loaded(here) == [5, 6]


def test_a_procedure_may_empty_or_else_create_its_table(here):
    step(here, "Pack", "EXEC Pack")
    body = f"IF OBJECT_ID('Box') IS NOT NULL TRUNCATE TABLE Box ELSE {BOX} INSERT Box VALUES (1)"
    here.write("p/pack.sql", f"CREATE PROC Pack AS {body}")
    set_up(here)
    assert loaded(here) == [1]


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_database_project_stands_for_its_scripts_unless_it_fails(here, is_broken):
    step(here, "Pack", PACK)
    here.write("p/db/tables.sql", f"{BOX} {BONUS} INSERT Bonus VALUES (8)")
    here.write("p/db/more.sql", "INSERT Gone VALUES (1)" if is_broken else "CREATE TABLE C (A int)")
    items = '<Build Include="tables.sql"/><Build Include="more.sql"/>'
    here.write("p/db/Other.sqlproj", f"<Project><ItemGroup>{items}</ItemGroup></Project>")
    set_up(here)
    assert profile()["schema"] == ["Shop=db/tables.sql" if is_broken else "Shop=db/Other.sqlproj"]
    assert loaded(here) == [8]


def questions(here):
    return [(each["text"], each["choices"]) for each in set_up(here, status=1)["questions"]]


@pytest.mark.parametrize("how", ["computed", "disabled"])
def test_a_package_that_may_be_a_child_is_a_question(here, how):
    step(here, "Child", "INSERT Box VALUES (1)")
    here.write("p/box.sql", BOX)
    (parent := shop()).variable("Name", "Child.dtsx")
    if how == "computed":
        loop = file_loop(parent, "Each", r"C:\p", "Child.*", "User::Name")
        call(loop, "Call", "Child.dtsx").computed("PackageName", "@[User::Name]")
    else:
        call(parent, "Call", "Child.dtsx").set(Disabled=True)
    here.write("p/Parent.dtsx", parent)
    assert any("also run on their own" in t and c == ["Child.dtsx"] for t, c in questions(here))
    assert (profile()["packages"], profile()["schema"]) == (["Parent.dtsx"], ["Shop=box.sql"])


def test_a_copy_of_a_child_is_no_entry(here, project):
    here.write("p/backup/L.dtsx", Path("p/Load.dtsx").read_bytes())
    here.write("p/Basket - Copy.dtsx", Path("p/Basket.dtsx").read_bytes())
    assert set_up(here)["packages"] == ["p/Staging.dtsx", "p/Basket.dtsx"]


MERGE = "MERGE Bonus USING (VALUES (2)) s (A) ON 1 = 0 WHEN NOT MATCHED THEN INSERT VALUES (s.A);"


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        ([f"INSERT Bonus VALUES (-1) {PACK}", "INSERT Bonus VALUES (1)"], "BA"),
        ([PACK, MERGE], "BA"),
        ([f"{PACK} TRUNCATE TABLE Bonus", "INSERT Bonus VALUES (1)", "SELECT A FROM Bonus"], "BCA"),
    ],
)
def test_a_reader_waits_for_its_rows(here, texts, order):
    here.write("p/db.sql", f"{BOX} {BONUS}")
    for name, text in zip("ABC", texts, strict=False):
        step(here, name, text)
    assert set_up(here)["packages"] == [f"p/{name}.dtsx" for name in order]


def test_packages_that_share_a_staging_table_keep_their_order(here):
    here.write("p/db.sql", f"{BOX} {BONUS}")
    for n in (1, 3):
        step(here, f"{n}", f"TRUNCATE TABLE Bonus INSERT Bonus VALUES ({n})")
        step(here, f"{n + 1}", f"{PACK} -- {n}")
    [(text, _)] = questions(here)
    assert "right order" in text
    assert loaded(here) == [1, 3]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("ALTER TABLE Box DROP CONSTRAINT One ALTER TABLE Box ADD DEFAULT 2 FOR A", [2]),
        ("ALTER TABLE Box ADD B int\nGO\nUPDATE Box SET B = 0", [1]),
        ("ALTER PROC Pack AS INSERT Box VALUES (3)", [3]),
        ("DELETE Box WHERE A = -1 INSERT Box VALUES (-1)", [-1, 1]),
    ],
)
def test_a_later_change_is_taken(here, later, expected):
    step(here, "Pack", "EXEC Pack")
    box = "CREATE TABLE Box (A int CONSTRAINT One DEFAULT 1)"
    here.write("p/1.sql", f"{box}\nGO\nCREATE PROC Pack AS INSERT Box DEFAULT VALUES")
    here.write("p/2.sql", later)
    set_up(here)
    assert (profile()["schema"], loaded(here)) == (["Shop=1.sql", "Shop=2.sql"], expected)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("INSERT Bonus VALUES (2)", "should fill Shop.dbo.Bonus"),
        ("INSERT Box VALUES (-999) SELECT * FROM Box", "should fill Shop.dbo.Box"),
        ("ALTER TABLE Box ALTER COLUMN A bigint DELETE Bonus", "also changes rows"),
        ("INSERT Bonus VALUES ($(Rate))", "cannot be read"),
    ],
)
def test_a_script_that_may_not_belong_is_a_question(here, project, more, words):
    here.write("p/sql/more.sql", more)
    [(text, choices)] = questions(here)
    assert words in text
    assert any("more.sql" in each for each in choices)
    assert not any("more.sql" in each for each in profile()["schema"])


def test_a_script_may_seed_through_its_own_procedure(here, project):
    here.write("p/sql/bonus.sql", "CREATE PROC Fill AS INSERT Bonus VALUES (10)\nGO\nEXEC Fill")
    set_up(here)
    assert loaded(here) == [11, 12, 13]


def test_a_script_does_not_do_the_packages_load_beforehand(here):
    step(here, "Pack", PACK)
    lines = [BOX, BONUS, "INSERT Bonus VALUES (1)", "INSERT INTO Box (A) SELECT * FROM Bonus"]
    here.write("p/db.sql", "\n".join(lines))
    choices = [each.partition("@")[0] for each in questions(here)[0][1]]
    assert choices == ["Shop=db.sql#without:4", "Shop=db.sql"]
    answer("without:4")
    assert loaded(here) == [1]


def test_a_table_that_is_only_purged_and_a_query_that_cannot_be_read_are_no_question(here):
    step(here, "Purge", "DELETE Box WHERE A < 0 INSERT Bonus VALUES (1)")
    here.write("p/db.sql", f"{BOX} {BONUS}")
    here.write("p/look.sql", "SELECT * FROM Box WHERE A = $(Id)")
    assert "look.sql" in set_up(here)["notes"][0]


@pytest.mark.parametrize("after", ["TRUNCATE TABLE Bonus", "UPDATE Bonus SET A = 0"])
def test_a_source_that_is_then_changed_still_gets_its_file(here, after):
    step(here, "Pack", f"{PACK} {after}")
    here.write("p/db.sql", f"{BOX} CREATE TABLE Bonus (Id int IDENTITY, A int, B int)")
    here.write("p/Bonus.csv", "A\n4\n")
    assert questions(here)[0][1] == ["Shop.dbo.Bonus=Bonus.csv"]
    PROFILE.unlink()
    here.write("p/Bonus.csv", "A,B\n4,5\n")
    set_up(here)
    assert loaded(here) == [4]


def test_one_file_does_not_stand_for_its_missing_sibling(here):
    loading(here, "North", r"C:\In\North\orders.csv")
    loading(here, "South", r"C:\In\South\orders.csv")
    here.write("p/north/orders.csv", ROWS)
    [(text, _)] = questions(here)
    assert text.startswith(r"Where is C:\In\South")


@pytest.mark.parametrize("link", ["p/out", "p/out/tables"])
def test_a_trial_is_not_led_out_by_a_link(here, project, link):
    Path(link).parent.mkdir(exist_ok=True)
    os.symlink(Path.cwd(), link)
    assert "is a symbolic link" in here.call("setup", "p", status=2).stderr


def test_two_versions_of_one_package_are_a_question(here):
    here.write("p/box.sql", BOX)
    step(here, "old/Load", "INSERT Box VALUES (1)")
    step(here, "new/Load", "INSERT Box VALUES (2)")
    assert questions(here)[0][1] == ["new/Load.dtsx", "old/Load.dtsx"]
    answer("new/Load.dtsx")
    assert loaded(here) == [2]


def test_sql_that_the_schema_would_reject_is_a_question(here):
    here.write("p/box.sql", BOX)
    step(here, "Load", "INSERT Box (Gone) VALUES (1)")
    [(text, _)] = questions(here)
    assert "Gone" in text


def test_a_script_that_never_ends_is_a_question(here, project, monkeypatch):
    monkeypatch.setattr("ssisexpr.analysis.setup.preflight._SECONDS_FOR_SCHEMA", 2)
    here.write(
        "p/sql/bonus.sql", "DECLARE @a int WHILE @a IS NULL SET @a = NULL INSERT Bonus VALUES (1)"
    )
    assert any("bonus.sql" in text and "seconds" in text for text, _ in questions(here))


def test_a_question_says_which_side_has_a_differing_column(here):
    step(here, "Pack", PACK)
    here.write("p/tables.sql", f"USE Shop\nGO\n{BOX}\n{BONUS}")
    here.write("p/Bonus.csv", "BonusNumber\n1\n")
    [question] = set_up(here, status=1)["questions"]
    assert "has columns that the table lacks (BonusNumber)" in question["text"]
    assert "lacks columns that the table has (a)" in question["text"]
    assert "replace FILE with your own" in question["text"]


def test_a_choice_that_is_only_a_pattern_says_so(here):
    step(here, "Pack", "EXEC Pack")
    [question] = set_up(here, status=1)["questions"]
    assert "replace DATABASE and FILE.sql with your own" in question["text"]
