"""Character Map, Audit, sampling, the distributor, files by row, and what destinations convert."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pytest

import ssisexpr

from .builder import DISPOSITIONS, Package


def start(old=False, **columns):
    package = Package(old)
    flow = package.flow()
    return package, flow, flow.source("In", **columns)


def run(here, package, rows, **options):
    loaded = ssisexpr.load_package(here.write("P.dtsx", package), now=dt.datetime(2024, 1, 31))
    return loaded.run(sources={"In": rows}, **options)


def mapping(flags, length=9):
    package, flow, rows = start(Text="DT_WSTR,9")
    mapper = flow.component("Map", "CharacterMap", rows)
    mapper.use("Text", {"usageType": "readWrite"}, MapFlags=0x200)
    output = mapper.output()
    mapper.make(
        output,
        "New",
        f"DT_WSTR,{length}",
        MapFlags=flags,
        InputColumnLineageID=mapper.lineage("Text"),
    )
    flow.destination("Out", output)
    return package


@pytest.mark.parametrize(
    ("flags", "text", "mapped"),
    [
        (0x100, "Århus", "århus"),
        (0x400000, "Ａ\u3000ガ", "A ｶﾞ"),
        (0x800000 | 0x100000, "aｶﾞ", "ａが"),
        (0x200000, "が", "ガ"),
        (0x800, "a", "\u6100"),
    ],
)
def test_a_character_map_reads_each_column_as_it_arrived(here, flags, text, mapped):
    rows = run(here, mapping(flags), {"Text": [text, None]})["Out"]
    assert rows.to_pydict() == {"Text": [text.upper(), None], "New": [mapped, None]}


def test_a_longer_mapping_is_a_truncation_and_chinese_is_refused(here):
    with pytest.raises(ssisexpr.TruncationError):
        run(here, mapping(0x400000, 1), {"Text": ["ガ"]})
    with pytest.raises(ssisexpr.UnsupportedError, match="Chinese"):
        run(here, mapping(0x2000000), {"Text": []})


def test_an_audit_adds_system_variables(here):
    package, flow, rows = start(N="DT_I4")
    audit = flow.component("Audit", "Lineage", rows)
    output = audit.output()
    for item, of in {2: "DT_WSTR,4", 4: "DT_DATE", 7: "DT_WSTR,64", 8: "DT_GUID"}.items():
        audit.make(output, f"C{item}", of, LineageItemSelected=item)
    flow.destination("Out", output)
    [_, row] = run(here, package, {"N": [1, 2]})["Out"].to_pylist()
    assert list(row.values())[1:4] == ["Pack", dt.datetime(2024, 1, 31), "Flow"]
    assert f"{{{row['C8']}}}".upper() == flow.id


@pytest.mark.parametrize(
    ("kind", "size", "least", "most"),
    [
        ("PctSampling", 10, 9_000, 11_000),
        ("RowSampling", 700, 700, 700),
        ("RowSampling", 10**6, 10**5, 10**5),
    ],
)
def test_a_sample_repeats_and_loses_no_row(here, kind, size, least, most):
    package, flow, rows = start(N="DT_I4")
    sampler = flow.component("Sample", kind, rows, SamplingValue=size, SamplingSeed=0)
    for name in ("Rest", "Some"):
        output = sampler.output(name, kind == "PctSampling", Selected=name == "Some")
        if kind == "RowSampling":
            sampler.make(output, "N", "DT_I4", InputColumnLineageID=sampler.lineage("N"))
        flow.destination(name, output)
    first, again = (run(here, package, {"N": range(100_000)}) for _ in range(2))
    some = first["Some"]["N"].to_pylist()
    assert least <= len(some) <= most
    assert max(some) > 90_000
    assert sorted(some + first["Rest"]["N"].to_pylist()) == list(range(100_000))
    assert again["Some"] == first["Some"]
    assert "SSIS would choose different rows" in first.notes[0]


def test_the_distributor_deals_only_to_outputs_that_lead_somewhere(here):
    package, flow, rows = start(N="DT_I4")
    dealer = flow.component("Deal", "BDD", rows)
    dealer.output("Dangling")
    for name in ("A", "B"):
        flow.destination(name, dealer.output(name))
    done = run(here, package, {"N": range(100_000)})
    assert min(len(done["A"]), len(done["B"])) > 0
    assert len(done["A"]) + len(done["B"]) == 100_000


def importing(of="DT_IMAGE", fate="fail", mark=False):
    package, flow, rows = start(Path="DT_WSTR,99")
    reader = flow.component("Import", "Inserter", rows)
    reader.make(output := reader.output(), "Body", of)
    data = reader.reference(output.columns["Body"].lineage)
    reader.use(
        "Path", {"errorRowDisposition": DISPOSITIONS[fate]}, FileDataColumnID=data, ExpectBOM=mark
    )
    flow.destination("Out", output)
    flow.destination("Bad", reader.with_errors(output).errors)
    return package


@pytest.mark.parametrize(
    ("of", "content", "value"),
    [
        ("DT_IMAGE", b"\0\xff", b"\0\xff"),
        ("DT_TEXT,1251", b"\xff", "я"),
        ("DT_NTEXT", "\ufeffя".encode("utf-16-le"), "я"),
    ],
)
def test_import_column_reads_each_rows_file_and_redirects_a_missing_one(here, of, content, value):
    here.write("data/A.bin", content)
    rows = {"Path": ["c:/in/a.BIN", "C:\\In\\gone.bin", None]}
    done = run(here, importing(of, "redirect", mark=True), rows, paths={"C:\\In": "data"})
    assert done["Out"]["Body"].to_pylist() == [value]
    assert done["Bad"]["Path"].to_pylist() == rows["Path"][1:]


@pytest.mark.parametrize("path", ["{secret}", "C:\\In\\..\\secret.txt", "C:\\In\\link"])
def test_a_path_in_the_data_reads_nothing_outside(here, path):
    secret = here.write("elsewhere/secret.txt", "secret")
    Path("data").mkdir()
    Path("data/link").symlink_to(secret)
    with pytest.raises(ssisexpr.UsageError):
        run(
            here,
            importing(fate="ignore"),
            {"Path": [path.format(secret=secret)]},
            paths={"C:\\In": "data"},
        )


def exporting(**flags):
    package, flow, rows = start(Path="DT_WSTR,99", Body="DT_NTEXT")
    writer = flow.component("Export", "Extractor", rows)
    writer.use(
        "Path", FileDataColumnID=writer.reference(writer.use("Body")), WriteBOM=True, **flags
    )
    writer.output()
    return package


@pytest.mark.parametrize(
    ("flag", "text"), [("AllowAppend", "\ufeffab"), ("ForceTruncate", "\ufeffb")]
)
def test_export_column_writes_under_the_output_folder_afresh_in_each_run(here, flag, text):
    rows = {"Path": ["C:\\Out\\..\\a.txt", "c:\\A.TXT", "C:\\null.txt"], "Body": ["a", "b", None]}
    for _ in range(2):
        run(here, exporting(**{flag: True}), rows, output="out")
    assert {p.name: p.read_bytes() for p in Path("out/files/C").iterdir()} == {
        "a.txt": text.encode("utf-16-le")
    }


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ("C:\\a.txt", "exists already"),
        ("..\\..\\..\\b.txt", "leads out|not mapped"),
        ("C:\\a?", "not a valid"),
    ],
)
def test_a_failed_export_leaves_no_file(here, second, said):
    with pytest.raises(ssisexpr.Error, match=said):
        run(here, exporting(), {"Path": ["C:\\a.txt", second], "Body": ["a", "b"]}, output="out")
    assert [path.name for path in Path().iterdir()] == ["P.dtsx"]


def test_multiple_flat_files_are_read_in_turn(here):
    package = Package()
    flow = package.flow()
    file = package.flat_file("a.csv", ["N"])
    file.set(CreationName="MULTIFLATFILE").set(
        file.data, ConnectionString="C:\\In\\b*.csv|C:\\In\\a.csv"
    )
    settings = {"FileNameColumnName": "File"}
    flow.destination(
        "Out", flow.source("In", file, settings=settings, N="DT_I4", File="DT_WSTR,99")
    )
    for number, name in enumerate(["b1.csv", "B2.CSV", "a.csv", "c.csv"]):
        here.write(f"data/{name}", f"N\r\n{number}\r\n")
    rows = ssisexpr.load_package(here.write("P.dtsx", package)).run(paths={"C:\\In": "data"})["Out"]
    assert rows.to_pydict() == {
        "N": [0, 1, 2],
        "File": ["C:\\In\\b1.csv", "C:\\In\\B2.CSV", "C:\\In\\a.csv"],
    }


def test_a_command_is_a_destination_of_its_parameters_in_their_order(here):
    package, flow, rows = start(Id="DT_I4", Price="DT_I4")
    command = flow.component(
        "Update", "OLEDBCommand", rows, SqlCommand="UPDATE t SET p = ? WHERE id = ?"
    )
    links = [
        command.external(command.port, command.port_id, f"Param_{at}", "DT_I4") for at in range(2)
    ]
    command.use("Id", links[1])
    command.use("Price", links[0])
    flow.destination("After", command.output())
    done = run(here, package, {"Id": [1], "Price": [30]})
    assert done["Update"].to_pylist() == [{"Param_0": 30, "Param_1": 1}]
    assert done["After"].to_pylist() == [{"Id": 1, "Price": 30}]


@pytest.mark.parametrize(
    ("own", "outer", "values", "stored"),
    [
        ("DT_R8", "DT_I4", [7.5, 6.5, -7.2], [8, 6, -7]),
        ("DT_NUMERIC,5,2", "DT_I2", ["2.50", "2.51"], [2, 3]),
        ("DT_WSTR,9", "DT_CY", [" 1.5"], [Decimal("1.5")]),
        ("DT_DBTIMESTAMP", "DT_DBDATE", ["2024-01-31 23:00:00"], [dt.date(2024, 1, 31)]),
        ("DT_DBDATE", "DT_NTEXT", ["2024-01-31"], ["2024-01-31"]),
        ("DT_WSTR,9", "DT_WSTR,3", ["ab     "], ["ab "]),
    ],
)
def test_a_table_destination_converts_to_its_columns_types(here, own, outer, values, stored):
    package, flow, rows = start(V=own)
    flow.destination("Out", rows, V=("V", outer))
    assert run(here, package, {"V": values})["Out"]["V"].to_pylist() == stored


def test_a_row_that_its_table_cannot_hold_is_redirected_as_it_came(here):
    package, flow, rows = start(N="DT_WSTR,9", Name="DT_WSTR,9")
    flow.destination(
        "Bad",
        flow.destination(
            "Out", rows, fate="redirect", N=("N", "DT_I4"), Name=("Name", "DT_WSTR,3")
        ),
    )
    done = run(here, package, {"N": ["1", "x", "3"], "Name": ["ann", "Bo", "Annabel"]})
    assert done["Out"].to_pylist() == [{"N": 1, "Name": "ann"}]
    assert done["Bad"].select(["N", "ErrorCode"]).to_pydict() == {
        "N": ["x", "3"],
        "ErrorCode": [-1071607689] * 2,
    }


def test_unicode_text_is_not_mapped_to_a_column_that_is_not(here):
    package, flow, rows = start(Name="DT_WSTR,9")
    flow.destination("Out", rows, Name=("Name", "DT_STR,9,1252"))
    with pytest.raises(ssisexpr.UnsupportedError, match="Unicode"):
        run(here, package, [])


def caching(refuses_duplicates):
    package, flow, rows = start(Id="DT_I4", Name="DT_WSTR,9")
    cache = package.connection("Names", "", "CACHE")
    for name, position in (("Id", 1), ("Name", 0)):
        column = package.inner("CacheColumn", cache.data)
        cache.set(column, ObjectName=name, IndexPosition=position)
    fill = flow.component(
        "Fill", "Cache", rows, cache, TreatDuplicateKeysAsError=refuses_duplicates
    )
    for name in rows.columns:
        fill.use(name, CacheColumnName=name)
    flow.destination("Out", fill.output())
    return package


def test_a_cache_keeps_the_first_row_of_each_key_and_passes_all_on(here):
    rows = {"Id": [2, None, 2, 1, None], "Name": list("abcde")}
    flow = run(here, caching(False), rows)
    assert flow["Fill"].to_pydict() == {"Id": [2, None, 1], "Name": list("abd")}
    assert flow["Out"].to_pydict() == rows
    assert not len(run(here, caching(True), {"Id": [], "Name": []})["Fill"])
    with pytest.raises(ssisexpr.InputError, match="a duplicate key was found in 2 rows"):
        run(here, caching(True), rows)


def test_an_export_whose_data_column_is_gone_is_refused(here):
    package, flow, rows = start(Path="DT_WSTR,99")
    writer = flow.component("Export", "Extractor", rows)
    writer.use("Path", FileDataColumnID="#{Package\\Flow\\71:invalid}")
    writer.output()
    with pytest.raises(ssisexpr.UnsupportedError, match="no upstream component supplies"):
        run(here, package, {"Path": ["a.txt"]}, output="out")


def test_imported_files_go_on_before_all_are_read(here, monkeypatch):
    monkeypatch.setattr("ssisexpr.packages.dataflow.components.file_columns._BATCH_BYTES", 0)
    package, flow, rows = start(Path="DT_WSTR,99")
    reader = flow.component("Import", "Inserter", rows)
    reader.make(output := reader.output(), "Body", "DT_TEXT,1252")
    reader.use("Path", FileDataColumnID=reader.reference(output.columns["Body"].lineage))
    flow.destination("Out", flow.passing("Change", "ScriptComponentHost", output))
    here.write("a.txt", "old")

    def change(rows, context):
        here.write("a.txt", "new")

    flow = run(here, package, {"Path": ["a.txt"] * 3}, scripts={"Change": change})
    assert flow["Out"]["Body"].to_pylist() == ["old", "old", "new"]


def test_a_dry_run_names_each_of_multiple_flat_files(here):
    package = Package()
    flow = package.flow()
    file = package.flat_file("a.csv", ["N"])
    file.set(CreationName="MULTIFLATFILE").set(file.data, ConnectionString="C:\\a.csv|C:\\b.csv")
    flow.destination("Out", flow.source("In", file, N="DT_I4"))
    here.write("b.csv", "N\r\n")
    [source] = here.json("run", package, "--dry-run")[0]["sources"]
    assert (source["file"], source["found"]) == ("a.csv|b.csv", None)


@pytest.mark.parametrize(
    "wrong",
    [{"flow": {}}, {"destinations": {"Out": 5}}, {"paths": ["a"]}, {"output": 5}, {"drop": 5}],
    ids=str,
)
def test_an_option_of_another_type_is_refused(here, wrong):
    package, flow, rows = start(Id="DT_I4")
    flow.destination("Out", rows)
    with pytest.raises(ssisexpr.UsageError, match=f"`{next(iter(wrong))}=` takes"):
        run(here, package, {"Id": [1]}, **wrong)


def test_a_dry_run_does_not_count_on_a_raw_file_beside_the_package(here):
    package = Package()
    flow = package.flow()
    source = flow.component("In", "RawSource", FileName=here.write("rows.raw", "x").name)
    source.make(rows := source.output(same_rows=False), "Id", "DT_I4")
    flow.destination("Out", rows)
    assert (
        "columns: Id DT_I4" in here.call("run", here.write("P.dtsx", package), "--dry-run").stdout
    )
