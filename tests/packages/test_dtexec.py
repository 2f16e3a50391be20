"""How `dtexec` reads its command line, and which settings it and `exec` apply or refuse."""

import json
import zipfile
from pathlib import Path

import pytest

from ssisexpr.cli import dtexec

from .builder import Package
from .task_builder import file_loop, script, server, sql, trace

TEXT = r"\Package.Variables[User::Text].Value"


@pytest.fixture
def package():
    package = Package()
    for name, value in {"Trace": "", "Text": "saved", "N": 0, "Rate": 0.5, "On": False}.items():
        package.variable(name, value)
    package.shop = server(package)
    trace(package, "Work")
    return package


def run(here, package, *arguments, status=0):
    here.write("P.dtsx", package)
    return here.call("dtexec", "/File", "P.dtsx", *arguments, status=status)


def variables(here, package, *arguments):
    return json.loads(run(here, package, "--format", "json", *arguments).stdout)["variables"]


@pytest.mark.parametrize("option", ["/ConsoleLog", "/Rem", "/Ca", "/CheckFile"])
def test_an_optional_value_is_never_the_next_option(here, package, option):
    assert variables(here, package, option)["User::Trace"] == "Work;"
    assert variables(here, package, option, "NM;I;Work")["User::Trace"] == "Work;"
    assert variables(here, package, option, "/Validate")["User::Trace"] == ""
    run(here, package, option, "/Validat3", status=6)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("/Decrypt /Validate", 6),
        ("/CheckFile /jobs/state.xml -Sum /X86", 0),
        ("/MaxConcurrent -1", 0),
        ("/MaxConcurrent many", 6),
        ("/Reporting EV", 6),
        ("/WarnAsError", 5),
        ("/VLog", 5),
        ("/CheckPointing", 5),
        ("/CheckPointing on", 5),
        ("/CheckPointing no", 6),
        ("/CheckPointing on /CheckPointing off", 0),
        ("/CheckPointing on /Restart deny", 0),
        ("/Restart deny /CheckPointing on", 5),
        ("/Restart", 5),
        ("/Restart ifPossible", 5),
        ("/File Lost.dtsx", 4),
        ("/File Lost.dtsx /F P.dtsx", 0),
        (r"/File D:\Jobs\P.dtsx", 4),
        (r"/File .\P.dtsx", 0),
        (r"/Conf D:\Jobs\P.dtsConfig", 6),
        ("/Package P.dtsx", 6),
    ],
)
def test_an_option_is_followed_or_refused(here, package, arguments, status):
    result = run(here, package, *arguments.split(), "--format", "json", status=status)
    assert ("error" in json.loads(result.stdout)) == bool(status)


def test_a_package_that_would_resume(here, package):
    package.set(CheckpointUsage=1)
    run(here, package, "/CheckFile", "state.xml", status=5)
    package.set(CheckpointUsage=2)
    run(here, package, status=6)
    run(here, package, "/Restart", "deny", "/CheckFile", "state.xml")


@pytest.mark.parametrize("option", ["/?", "/H", "-help"])
def test_help_runs_nothing(here, package, option):
    assert run(here, package, option).stdout.startswith("Usage:")


QUOTED = [
    (f"{TEXT};a;b", "a;b"),
    (f"{TEXT};", ""),
    (f'{TEXT};""', ""),
    (f'{TEXT};"C:\\New files\\"', "C:\\New files\\"),
    (f'{TEXT};"\\"', "\\"),
    (f'"{TEXT};C:\\New files\\"', "C:\\New files\\"),
    (f'"{TEXT}";"say ""a;b"" twice"', 'say "a;b" twice'),
    (f'"{TEXT};""a b"""', "a b"),
    (f'\\"{TEXT}\\";\\"C:\\Data\\\\"', "C:\\Data\\"),
    (f'"\\"{TEXT}\\"";"\\"a b;c\\""', "a b;c"),
]


@pytest.mark.parametrize(("setting", "value"), QUOTED)
def test_quotes_on_the_line_and_in_a_command_file(here, package, setting, value):
    assert variables(here, package, "/Set", setting)["User::Text"] == value
    here.write("job.txt", f'/Rem "a ""job"""\r\n/Set {setting}\r\n/Rep E', "utf-16")
    assert variables(here, package, "/Com", "job.txt")["User::Text"] == value


@pytest.mark.parametrize("setting", [f'{TEXT};"a', f'{TEXT};"a" or "b"', f'{TEXT};"a";{TEXT};"b"'])
def test_quotes_that_do_not_make_one_value_are_refused(here, package, setting):
    run(here, package, "/Set", setting, status=6)


def test_a_command_file_is_read_in_its_place_and_may_name_another(here, package):
    here.write("jobs/Outer.txt", r'--path "E:\My jobs=jobs" /Com "E:\My jobs\inner.txt"')
    here.write("jobs/inner.txt", f"/Set {TEXT};file")
    named = "/Com", r"d:\jobs\outer.txt", "--path", r"D:\Jobs=jobs"
    assert variables(here, package, "/Set", f"{TEXT};line", *named)["User::Text"] == "file"
    assert variables(here, package, *named, "/Set", f"{TEXT};line")["User::Text"] == "line"


@pytest.mark.parametrize("text", ["/Com job.txt", '/Rem "open /Validate'])
def test_a_command_file_that_cannot_be_followed(here, package, text):
    here.write("job.txt", text)
    assert "job.txt" in run(here, package, "/Com", "job.txt", status=6).stderr


def test_windows_paths_follow_the_mapped_folders(here, package):
    entry = f'<Configuration Path="{TEXT}"><ConfiguredValue>file</ConfiguredValue></Configuration>'
    here.write("jobs/P.dtsConfig", f"<DTSConfiguration>{entry}</DTSConfiguration>")
    with zipfile.ZipFile("jobs/Shop.ispac", "w") as archive:
        archive.write(here.write("jobs/Load.dtsx", package), "Load%20Orders.dtsx")
    here.write("night.toml", r"path = ['\\srv\jobs=jobs']")
    rest = "/Conf", r"\\srv\jobs\p.dtsconfig", "--profile", "night.toml", "--format", "json"
    archived = "/Proj", r"\\srv\jobs\shop.ispac", "/Pack", "load orders.DTSX"
    for named in (("/F", r'"\\SRV\jobs\load.dtsx"'), archived):
        result = here.call("dtexec", *named, *rest)
        assert json.loads(result.stdout)["variables"]["User::Text"] == "file"
    here.call("dtexec", *archived, "/Pack", "Other.dtsx", *rest, status=4)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ('Shop;"Database=A";"Other";"Database=B"', "A B"),
        ('shop;"Database=A";Other;Database=B;', "A B"),
        ("Shop;Server=x;Database=A;", "A Other"),
        ('Shop;"Database=A;Application Name="a;b";"', "A Other"),
        ("Shop;Database=A;Other;Database=B", None),
        ('Shop;"Database=A";Other', None),
        ("Lost;Database=A", None),
    ],
)
def test_connections(here, package, given, expected):
    for connection, name in ((package.shop, "Text"), (server(package, "Other"), "Second")):
        sql(package, name, connection, "SELECT DB_NAME()", into={0: f"User::{name}"})
    package.variable("Second", "")
    if expected is None:
        run(here, package, "/Conn", given, status=6)
    else:
        found = variables(here, package, "/Conn", given)
        assert f"{found['User::Text']} {found['User::Second']}" == expected


@pytest.mark.parametrize(
    ("setting", "is_applied"),
    [
        (".Connections[Shop].InitialCatalog;Trial", True),
        (".Connections[Shop].ConectionString;x", False),
        (".Connections[Shop].ExcelFilePath;x", False),
        (".Connections[Shop].RetainSameConnection;yes", False),
        (".Connections[in.csv].HeaderRowsToSkip;0", True),
        (".Connections[in.csv].HeaderRowsToSkip;two", False),
        (".Connections[in.csv].Format;Delimted", False),
        (".Connections[in.csv].ServerName;x", False),
        (r"\Work.Disable;TRUE", True),
        (r"\Work.Disable;ture", False),
        (r"\Work.Disable;", False),
        (r"\Work.MaximumErrorCount;1.5", False),
        (r"\Work.TransactionOption;Requird", False),
        (r"\Work.ForceExecutionResult;Sucess", False),
        (r"\Script.Disabel;True", False),
        (r"\Script.Language;CSharp", True),
        (r"\Loop.ForEachEnumerator.Properties[Recurse];1", True),
        (r"\Loop.ForEachEnumerator.Properties[Recurse];all", False),
        (r"\Loop.ForEachEnumerator.Properties[Folder];x", False),
        (r"\Flow.Properties[[Read].[SqlCommand]];SELECT 2 AS Id", True),
        (r"\Flow.Properties[[Read].[CommandTimeout]];30", True),
        (r"\Flow.Properties[[Read].[DefaultCodePage]];1252", True),
        (r"\Flow.Properties[[Read].[DefaultCodePage]];932", False),
        (r"\Flow.Properties[[Read].[SqlComand]];SELECT 2 AS Id", False),
        (r"\Flow.Properties[[Read].[AccessMode]];SqlCommand", False),
        (r"\Flow.Properties[[Read].[Output].[Lost].[FastParse]];True", False),
        (".LocaleID;1033", True),
        (".LocaleID;1031", False),
        (".Name;Other", False),
        (".CheckpointUsage;Always", False),
        (".Variables[N].Value;-3", True),
        (".Variables[N].Value;x", False),
        (".Variables[N].Value;", False),
        (".Variables[N].DefaultBufferSize;1", False),
        (".Variables[Rate].Value;1,5", False),
        (".Variables[On].Value;ture", False),
    ],
)
def test_a_setting_is_applied_or_refused(here, package, setting, is_applied):
    package.flat_file("in.csv", ["Id"])
    script(package, "Script")
    file_loop(package, "Loop", "C:\\Data", "*.csv", "User::Text")
    query = {"AccessMode": 2, "SqlCommand": "SELECT 1 AS Id", "DefaultCodePage": 1252}
    flow = package.flow()
    flow.multicast("Copy", flow.source("Read", package.shop, settings=query, Id="DT_I4"))
    options = "--skip", "Script", "--path", "C:\\Data=."
    result = run(here, package, *options, "/Set", "\\Package" + setting, status=None)
    assert result.exit_code in ((0,) if is_applied else (5, 6)), result.output
    as_exec = "\\Package" + setting.replace(";", "=", 1)
    result = here.call("exec", "P.dtsx", *options, "--set", as_exec, status=None)
    assert (result.exit_code == 0) == is_applied


def test_a_configuration_file_cannot_set_a_flag_to_no_boolean(here, package):
    entry = r'<Configuration Path="\Package\Work.Disable"><ConfiguredValue>ture</ConfiguredValue>'
    here.write("P.dtsConfig", f"<DTSConfiguration>{entry}</Configuration></DTSConfiguration>")
    assert "True or False" in run(here, package, "/Conf", "P.dtsConfig", status=6).stderr


@pytest.mark.parametrize("step", ["read_options", "prepared", "execute"])
def test_an_interrupt_at_any_step_is_a_cancellation(here, package, monkeypatch, step):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(dtexec, step, interrupt)
    run(here, package, status=3)


def test_a_url_does_not_become_a_folder(here, package):
    run(here, package, "-o", "nodb://ann:secret@db.invalid/shop", status=6)
    assert [path.name for path in Path().iterdir()] == ["P.dtsx"]
