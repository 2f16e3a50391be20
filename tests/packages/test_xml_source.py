"""The XML Source."""

import datetime as dt

import pytest

import ssisexpr

from .builder import Package

OUTPUTS = {
    "order": {
        "order_Id": "DT_UI8",
        "number": "DT_I4",
        "at": "DT_DBTIMESTAMP",
        "seal": "DT_BYTES,2",
    },
    "order__line": {"order_Id": "DT_UI8", "qty": "DT_R8", "text": "DT_WSTR,9"},
}
ORDERS = """<?xml version="1.0"?>
<orders xmlns="urn:shop" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
 <order number="7"><at>2024-01-31T09:30:00</at><seal>AP8=</seal>
  <line qty="1.5E1">t&amp;a</line><line/></order>
 <order number="8"><at i:nil="true"/><gift><line qty="9"/></gift><line qty="2">jam</line></order>
</orders>"""


def read(here, text=None, sources=None, locale=1033, given_locale=None, **settings):
    package = Package(LocaleID=locale)
    package.variable("Xml", text or "")
    flow = package.flow()
    settings = {
        "AccessMode": 0,
        "XMLData": "C:\\In\\orders.xml",
        "XMLDataVariable": "User::Xml",
    } | settings
    source = flow.component("Read", "XmlSourceAdapter", **settings)
    for rowset, columns in OUTPUTS.items():
        rows = source.output(rowset, same_rows=False, RowsetID=rowset)
        for name, of in columns.items():
            source.make(rows, name, of)
        flow.destination(rowset, rows)
    flow = ssisexpr.load_package(here.write("P.dtsx", package), locale=given_locale).run(
        sources=sources
    )
    return [flow[rowset].to_pydict() for rowset in OUTPUTS]


@pytest.mark.parametrize("how", ["found", "given", "variable"])
def test_each_element_gives_a_row_that_joins_its_parent(here, how):
    here.write("orders.xml" if how == "found" else "other.xml", ORDERS, "utf-16")
    sources = {"Read": "other.xml"} if how == "given" else None
    orders, lines = read(here, ORDERS, sources, 1031, AccessMode=2 if how == "variable" else 0)
    first, second = orders.pop("order_Id")
    assert orders == {
        "number": [7, 8],
        "at": [dt.datetime(2024, 1, 31, 9, 30), None],
        "seal": [b"\0\xff", None],
    }
    assert first != second
    assert lines == {
        "order_Id": [first, first, second],
        "qty": [15, None, 2],
        "text": ["t&a", None, "jam"],
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "has a DTD"),
        ("<orders><order>", "not well-formed"),
        ("", "not well-formed"),
        ("<a>" * 2000, "levels deep"),
        ('<orders>\n<order number="x"/></orders>', "orders.xml, line 2"),
    ],
)
def test_a_faulty_document_is_refused(here, text, said):
    here.write("orders.xml", text)
    with pytest.raises(ssisexpr.Error, match=said):
        read(here)


def test_numbers_have_xml_schemas_form_whatever_locale_is_given(here):
    here.write("orders.xml", '<all><order><line qty="1.500"/></order></all>')
    assert read(here, given_locale="de-DE")[1]["qty"] == [1.5]


def test_a_wildcard_gives_several_documents_whose_rows_join_their_own_parents(here):
    for number in (1, 2):
        here.write(f"{number}.xml", f'<all><order number="{number}"><line/></order></all>')
    orders, lines = read(here, sources={"Read": "*.xml"})
    assert orders["number"] == [1, 2]
    assert orders["order_Id"] == lines["order_Id"]
    assert len(set(lines["order_Id"])) == 2


def one_output(here, text, rowset, **columns):
    package = Package()
    flow = package.flow()
    source = flow.component("Read", "XmlSourceAdapter", XMLData=here.write("a.xml", text).name)
    rows = source.output(rowset, same_rows=False)
    for name, of in columns.items():
        source.make(rows, name, of)
    flow.destination("Out", rows)
    return ssisexpr.load_package(here.write("P.dtsx", package)).run()


def test_a_child_joins_a_parent_that_goes_by_its_ancestors_names(here):
    text = "<a><b><c/><c/></b><b><c/></b></a>"
    parents = one_output(here, text, "a__b", a__b_Id="DT_UI8")["Out"][0].to_pylist()
    children = one_output(here, text, "c", a__b_Id="DT_UI8")["Out"][0].to_pylist()
    assert children == [parents[0], *parents]


def test_a_column_that_comes_twice_in_a_row_is_refused_if_a_value_would_be_lost(here):
    flow = one_output(here, "<a><v>1</v><v>1</v></a>", "a", v="DT_I4")
    assert flow["Out"].to_pylist() == [{"v": 1}]
    with pytest.raises(ssisexpr.UnsupportedError, match="line 1: <v> appears twice"):
        one_output(here, "<a><v>1</v><v>2</v></a>", "a", v="DT_I4")
