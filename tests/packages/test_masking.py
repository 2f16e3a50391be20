"""Secrets are masked by where they go, and `--reveal` shows them."""

import pytest

import ssisexpr
from ssisexpr.packages.variables.masking import Masker

from .builder import DTS, Package, child

ONE, TWO = "Zq7plover", "Xk3avocet"


def all_output(here, package, *options):
    here.write("P.dtsx", package)
    calls = [("list", "--format", form) for form in ("text", "json", "csv")]
    calls += [("check",), ("check", "--format=json"), ("run", "--dry-run", "--format=json")]
    return "".join(here.call(*call, "P.dtsx", *options, status=None).output for call in calls)


def assert_only_revealed(here, package):
    hidden, shown = all_output(here, package), all_output(here, package, "--reveal")
    assert "***" in hidden
    assert not {secret for secret in (ONE, TWO) if secret.lower() in hidden.lower()}
    assert "***" not in shown
    assert ONE in shown or TWO in shown


def with_variables():
    package = Package()
    package.variable("Stage", "test")
    package.variable("Count", 7)
    package.variable("Start", "Server=x;Pwd=")
    package.variable("Plain", ONE)
    package.variable("Either", "", f'@Stage == "test" ? @Plain : "{TWO}"')
    return package


@pytest.mark.parametrize(
    "expression",
    [
        '"Server=x;Password=" + @Either + ";Db=y"',
        f'"Password=" + (@Count > 9 ? "{ONE}" : @Count > 8 ? UPPER("{TWO}") : @Either)',
        "@Start + (DT_WSTR,50)TRIM(@Either)",
        '(@Count > 9 ? "Server=x;" : "Password=") + @Either',
        f'"Pass" + "word=" + "{ONE}" + REVERSE(@Either) + ";"',
        '"ftp://ann:" + @Either + "@host/"',
        '"https://" + @Either + "@host/"',
        '"https://host/?sig=" + @Either',
        'REPLACE("Server=x;Password=<p>;", "<p>", @Either)',
        """"SELECT * FROM\\nOPENROWSET('P', 's';'ann';'" + @Either + "', 'SELECT 1')" """,
        """"EXEC sp_addlogin 'ann', '" + @Either + "'" """,
        f'"Password=" + @Either + (@Count > 9 ? "{TWO}" : "") + @Count',  # which does not compile
        f'"Password=" + @Either + (DT_WSTR,9)(DT_I4)"{TWO}"',  # which fails
    ],
)
def test_all_that_makes_a_password_is_masked(here, expression):
    package = with_variables()
    package.variable("Link", "", expression)
    assert_only_revealed(here, package)


def test_the_arguments_of_a_program_are_masked_with_all_that_feeds_them(here):
    package = with_variables()
    package.variable("Later", "")
    package.assignment("Set", '@Later = "-k" + @Either')
    task = package.task("Start", "Microsoft.ExecuteProcess")
    task.computed("Arguments", '"a.7z " + @Later + (DT_WSTR,9)@Count + @[System::PackageName]')
    package.variable("Other", "", '@Stage + @[System::PackageName] + "-k"')
    package.variable("Doubled", "", "@Count * 2")
    assert_only_revealed(here, package)
    values = {record["place"]: record["value"] for record in here.json("list", package)}
    assert (values["User::Other"], values["User::Doubled"]) == ("testPackage-k", "***")


def test_saved_arguments_are_masked_wherever_they_are_quoted(here):
    package = Package()
    task = package.task("Start", "Microsoft.ExecuteProcess")
    child(child(task.element, DTS + "ObjectData"), "ExecuteProcessData", Arguments=f"-x{ONE}")
    package.variable("Log", "", f'"ran zip.exe -x{ONE}"')
    assert_only_revealed(here, package)


def test_what_goes_elsewhere_stays_readable(here):
    package = with_variables()
    package.variable("Host", "example.org")
    source = (
        '"ftp://" + @Plain + ":" + (@Stage == "test" ? "ab" : "c") + "@" + @Host + "/" + @Stage'
    )
    package.variable("Link", "", source)
    package.variable("Open", "", '"http://"+@Host+"/c"+":"+@Stage')
    records = {record["place"]: record for record in here.json("list", package)}
    assert records["User::Link"]["expression"] == source.replace('"ab" : "c"', '"***" : "***"')
    assert records["User::Open"]["value"] == "http://example.org/c:test"
    assert '"http://"+@Host+"/c"+":"+@Stage' in here.call("list", "P.dtsx").output


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM OPENROWSET('P', 'far';'***';'***', 'SELECT 1')",
        "SELECT * FROM openrowset /* it's */ (N'P', N'far' ; N'***' ;\n N'***', db.dbo.t)",
        "EXEC('SELECT * FROM OPENROWSET(''P'', ''far'';''***'';''***'', ''SELECT 1'')')",
        "EXEC master.dbo.sp_addlinkedsrvlogin 'far', 'false', NULL, 'ann', '***'; SELECT 'a'",
        "EXEC [sp_password] '***', '***', 'ann'",
        "CREATE LOGIN ann WITH PASSWORD /* new */\n= N'***', CHECK_POLICY = OFF",
        "CREATE USER ann PASSWORD '***'",
        "DECLARE @Pwd AS nvarchar(20) = N'***', @Name char(3) = 'ann'",
        "SELECT DECRYPTBYPASSPHRASE(CONCAT('***', '***'), Card, 1, 'ann')",
        "EXEC xp_cmdshell '***', no_output",
        "SELECT AES_DECRYPT(Card, '***'), PASSWORD('***'), 'ann'",
        "SELECT * FROM OPENROWSET('P', 'far';'***';'***",
        "SELECT * FROM OPENROWSET(BULK 'a.txt', FORMATFILE = 'a.fmt', ERRORFILE = 'e') AS a",
        "SELECT * FROM OPENROWSET('P', 'Server=far;Trusted_Connection=yes', 'SELECT 1')",
        "SELECT Token, 'ann' FROM t WHERE Name = 'it''s'",
    ],
)
def test_secrets_in_sql(sql):
    assert Masker().text(sql.replace("***", ONE)) == sql


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://t0ken@host/a@b", "https://***@host/a@b"),
        ("sftp://ann:p/w@host:22/", "sftp://***@host:22/"),
        ("ftp://ann@corp:pw@host", "ftp://***@host"),
        ("http://host:80/a@b?to=c@d", "http://host:80/a@b?to=c@d"),
    ],
)
def test_the_user_part_of_a_url(url, shown):
    assert Masker().text(url) == shown


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Pwd=***;Uid=ann", "{a}}b;c}"),
        ("Password=***;User ID=ann", '"a""b;c"'),
        ("sqlcmd -U ann -P*** -S far", ONE),
        ("mysql -P3306 -p*** shop", ONE),
        ("curl -u *** far", f"ann:{ONE}"),
        ("<User>ann</User><ns:DbPassword>***</ns:DbPassword>", ONE),
        ("copy.ps1 -Path a", ""),
    ],
)
def test_secrets_in_other_text(text, secret):
    assert Masker().text(text.replace("***", secret)) == text


def test_reveal_from_python(here):
    package = with_variables()
    package.variable("Link", "", '"Password=" + @Either')
    path = here.write("P.dtsx", package)
    assert TWO not in ssisexpr.load_package(path).expression("Either").text
    assert TWO in ssisexpr.load_package(path, reveal=True).expression("Either").text


def test_a_secret_that_is_a_word_spares_longer_words_but_not_what_is_made_of_it(here):
    package = Package()
    package.variable("Password", "Data")
    package.variable("Joined", "", '"my" + @Password')
    package.variable("Table", "", '"DataLoad of Data"')
    assert [record["value"] for record in here.json("list", package)] == ["***", "DataLoad of ***"]
