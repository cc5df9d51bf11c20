"""What comes out of the table writer, as other programs read it."""

import csv
import datetime
import json
import resource
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import openpyxl
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from sentiboard import InputError
from sentiboard.cli.table_output import checked_table_output
from sentiboard.tables import excel
from sentiboard.tables.table import Table, distinct

SUFFIXES = [".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"]
AWKWARD = [
    "007",
    "1e5",
    "1/2",
    "naïve 好 👍",
    'a, "b"\n\tc',
    "bell\x07",
    "_x0041_",
    "<r>&</r>",
    " x ",
]
FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", "{=1}"]


def write(name, names, *batches, inputs=(), **facts):
    path = Path(name)
    output = checked_table_output(None, path, "ours", lambda found: found == names, inputs)
    output.write(Table(names, batches, **facts))
    return path


def rows_in(path):
    if path.suffix == ".parquet":
        return [list(row) for row in pl.read_parquet(path).rows()]
    if path.suffix == ".xlsx":
        return (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()[1:]
        )
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return [list(json.loads(line).values()) for line in file]
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))[1:]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_comes_back_as_it_went_in(suffix):
    batches = [[[text], np.array([0.25])] for text in [*AWKWARD, "half \ud83d"]]
    rows = rows_in(write(f"a{suffix}", ["text", "p"], *batches))
    assert [text for text, _ in rows] == [*AWKWARD, "half ?"]
    assert {float(p) for _, p in rows} == {0.25}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_none_and_nan_are_blank(suffix):
    path = write(f"a{suffix}", ["a", "b", "c"], [["x"], [None], np.array([np.nan])])
    assert rows_in(path)[0] in (["x", "", ""], ["x", None, None])


def test_csv_disarms_formulas_but_leaves_numbers_and_copied_columns(caplog):
    numbers = ["-3", "+1", "-0.5", "-1,5", "-1e-5", "-5%", "-", "+"]
    cells = [*FORMULAS[:-1], *numbers]
    path = write("a.csv", ["=own", "=ours"], [cells, cells], copied=1)
    assert [own for own, _ in rows_in(path)] == cells
    assert [ours for _, ours in rows_in(path)] == [f"'{text}" for text in FORMULAS[:-1]] + numbers
    assert path.read_bytes().startswith(b"=own,'=ours\n")
    assert "copied as they are: 1" in caplog.text


def test_excel_keeps_the_kind_of_each_cell():
    day = datetime.datetime(2020, 1, 2, 3, 4)
    values = [*FORMULAS, "007", "https://example.org", -3, 0.5, True, day]
    path = write("a.xlsx", ["cell"], [[*values, 12345678901234567, {"a": [1]}]])
    cells = list(openpyxl.load_workbook(path).active["A"])[1:]
    assert [cell.value for cell in cells] == [*values, "12345678901234567", '{"a":[1]}']
    assert "f" not in {cell.data_type for cell in cells}


def test_json_lines_and_parquet_keep_types():
    first, second = [[1], [None], [{"a": 1}]], [[2.5], [3], [msgspec.UNSET]]
    lines = write("a.jsonl", ["x", "y", "z"], first, second).read_text().splitlines()
    assert lines == ['{"x":1,"y":null,"z":{"a":1}}', '{"x":2.5,"y":3}']
    path = write("a.parquet", ["x", "y", "z"], first, second)
    assert rows_in(path) == [[1.0, None, '{"a":1}'], [2.5, 3, None]]


def test_excels_limits_are_named_and_the_earlier_file_stays(monkeypatch):
    earlier = write("a.xlsx", ["text"], [["x" * excel.MAX_CELL]]).read_bytes()
    with pytest.raises(InputError, match="32,767 characters, and row 2 of column 'text'"):
        write("a.xlsx", ["text"], [["x", "👍" * 20_000]])
    with pytest.raises(InputError, match="1,048,575 rows"):
        write("a.xlsx", ["text"], rows=excel.MAX_ROWS + 1)
    monkeypatch.setattr(excel, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="holds 2 rows"):
        write("a.xlsx", ["text"], [["x", "y"]], [["z"]])
    assert [path.read_bytes() for path in Path().iterdir()] == [earlier]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_an_earlier_table_of_the_kind_is_replaced(suffix):
    write(f"a{suffix}", ["ours"], [["old"]])
    path = write(f"a{suffix}", ["ours"], [["new"]])
    with pytest.raises(InputError, match="which is not ours"):
        write(path, ["other"], [["lost"]])
    with pytest.raises(InputError, match="which is the input"):
        write(path, ["ours"], [["lost"]], inputs=[path.absolute()])
    assert rows_in(path) == [["new"]]
    path.write_bytes(b"\0\xffsomeone's notes")
    with pytest.raises(InputError, match="which is not ours"):
        write(path, ["ours"], [["lost"]])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_full_disk_leaves_the_earlier_table(suffix):
    path = write(f"a{suffix}", ["n"], [["old"]])
    source = f"""if True:
        import numpy, pathlib, sys
        from sentiboard import InputError
        from sentiboard.cli.table_output import Table, checked_table_output
        output = checked_table_output(None, pathlib.Path("{path}"), "ours", bool)
        try:
            output.write(Table(["n"], [[numpy.random.rand(20_000)]]))
        except InputError as error:
            sys.exit(str(error))"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", source],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith("cannot write to"), done.stderr
    assert "Traceback" not in done.stderr
    assert list(Path().iterdir()) == [path]
    assert rows_in(path) == [["old"]]


def test_an_unknown_suffix_is_refused():
    with pytest.raises(InputError, match=r"as \.xls; end the name in one of: \.csv"):
        write("a.xls", ["n"])


def test_names_are_numbered_only_as_far_as_needed():
    assert distinct(["a", "a", "a_2", "b"], taken=["b"]) == ["a", "a_3", "a_2", "b_2"]
