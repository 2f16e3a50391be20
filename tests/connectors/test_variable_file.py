from pathlib import Path

import pytest

from ssisexpr import Variable
from ssisexpr.connectors.variable_file import read_variable_file
from ssisexpr.dtypes import SsisType
from ssisexpr.errors import UsageError


def read(text, encoding="utf-8"):
    Path("test.env").write_bytes(text.encode(encoding))
    return read_variable_file("test.env")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("  Ada Lee  ", "Ada Lee"),
        ("Ada  # who", "Ada"),
        ("a#b=c", "a#b=c"),
        ('" a # b "  # who', " a # b "),
        ("'Zoë'", "Zoë"),
        ("", ""),
        ("${HOME} %TEMP% ~", "${HOME} %TEMP% ~"),
        ('"${HOME}"', "${HOME}"),
        (r"C:\new\table", r"C:\new\table"),
        (r'"C:\new\table\"', "C:\\new\\table\\"),
        (r"'\\server\in\'  # share", "\\\\server\\in\\"),
        (r'"\\server\in\" # share', "\\\\server\\in\\"),
        (r'"say \"hi\""', 'say "hi"'),
        ('"two\nlines"', "two\nlines"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_value_is_read(written, value, end):
    text = end.join(["# settings", "", f"User::A = {written}", "export $Project::B=2"])
    assert read(text) == {"User::A": value, "$Project::B": "2"}


def test_types_and_windows_encodings():
    found = read("@[User::N]:DT_I4 = 7\r\n'User::Full name'=Zoë\r\n", "utf-16")
    assert found == {"User::N": Variable(7, SsisType.parse("DT_I4")), "User::Full name": "Zoë"}


@pytest.mark.parametrize("line", ["Bare", "=x", 'A="hush', 'A="hush" more', "Full name=x"])
def test_a_line_that_cannot_be_read_is_an_error(line):
    with pytest.raises(UsageError, match=r"test\.env, line 3 is not NAME=VALUE") as caught:
        read(f"Z=1\n\n{line}\nY=2\n")
    assert "hush" not in str(caught.value)
