"""An XML document is read in the encoding that it declares."""

import io
from itertools import count

import pytest

from ssisexpr import InputError
from ssisexpr.connectors.text.xml_rows import Rowset, XmlRows
from ssisexpr.dtypes import SsisType
from ssisexpr.limits import MIB


def document(declared, *names):
    towns = "".join(f"<town><name>{name}</name></town>" for name in names)
    return f'<?xml version="1.0" encoding="{declared}"?><towns>{towns}</towns>'


def names_in(data):
    rowset = Rowset(("town",), {"name": SsisType.parse("DT_NTEXT")})
    with XmlRows("towns.xml", io.BytesIO(data), rowset, count(1), print) as rows:
        return rows.read_all()["name"].to_pylist()


@pytest.mark.parametrize(
    ("declared", "codec", "name"),
    [
        ("Shift_JIS", "cp932", "奈良①髙"),
        ("Windows-31J", "cp932", "奈良"),
        ("EUC-JP", "euc_jp", "奈良"),
        ("ISO-2022-JP", "iso2022_jp", "奈良"),
        ("GB2312", "gbk", "北京堃"),
        ("Big5", "cp950", "臺北"),
        ("ks_c_5601-1987", "cp949", "서울똠"),
        ("windows-874", "cp874", "ไทย"),
        ("windows-1252", "cp1252", "Zürich €"),
        ("ISO-8859-1", "latin-1", "Zürich"),
        ("IBM037", "cp037", "Zürich"),
        ("utf8", "utf-8", "奈良"),
        ("UTF-8", "utf-8-sig", "奈良"),
        ("UTF-16", "utf-16", "奈良"),
        ("UTF-16", "utf-16-be", "奈良"),
        ("UTF-32", "utf-32", "奈良"),
    ],
)
def test_a_declared_encoding(declared, codec, name):
    assert names_in(document(declared, name).encode(codec)) == [name]


@pytest.mark.parametrize("shift", ["", "x"])
def test_a_character_may_lie_across_two_blocks(shift):
    name = shift + "奈" * (MIB // 2)
    assert names_in(document("Shift_JIS", name).encode("cp932")) == [name]


@pytest.mark.parametrize(
    "data",
    [
        document("Klingon", "a").encode(),
        document("Shift_JIS", "\x81 ").encode("latin-1"),
        document("Shift_JIS", "奈良").encode("utf-8-sig"),
    ],
)
def test_text_that_cannot_be_decoded_is_refused(data):
    with pytest.raises(InputError) as raised:
        names_in(data)
    assert raised.value.code == "encoding"
