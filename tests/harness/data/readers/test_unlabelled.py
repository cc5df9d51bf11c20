"""Reading rows that are to be labelled: each comes back once, in order, as it was."""

import csv
import gzip
import io
import json
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from sentiboard.data.readers import blocks
from sentiboard.data.readers.documents import Request
from sentiboard.data.readers.grid import Reading
from sentiboard.data.readers.unlabelled import read_documents
from sentiboard.errors import InputError, Question

ROWS = [
    ["id", "text", "note"],
    ["007", "Une très bonne soirée, à refaire", "NA"],
    ["8", 'it was "dull"; so dull', "1.0"],
    ["9", "", ""],
    ["", "", ""],
    ["11", "two\n\nparagraphs of café talk", "=1+1"],
    ["12", "  spaces around it ", "x"],
    ["Total", "the last row is a row too", ""],
]
MANY = [f"{word} film of part {n}" for n in range(10) for word in ("good", "bad")]


def read(path, expected=(), classes=(), **options):
    """The names, the rows and the texts."""
    request = Request(Reading(every_row=True, **options), expected, classes)
    documents = read_documents(Path(path), request)
    batches = list(documents.batches)
    rows = [list(row) for batch in batches for row in zip(*batch.columns, strict=True)]
    assert len(rows) == documents.count
    return documents.names, rows, [text for batch in batches for text in batch.texts]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


SAVED = {
    "clean.csv": as_csv(ROWS).encode(),
    "marked.csv": as_csv(ROWS).encode("utf-8-sig"),
    "wide.txt": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "windows.csv": as_csv(ROWS, delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "packed.csv.gz": gzip.compress(as_csv(ROWS).encode()),
    "titled.csv": f"Survey of May\n\n{as_csv(ROWS)}\n\n".encode(),
    "hinted.csv": f"sep=;\n{as_csv(ROWS, delimiter=';')}".encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_alike_however_it_was_saved(name):
    Path(name).write_bytes(SAVED[name])
    assert read(name) == (ROWS[0], ROWS[1:], [row[1].strip() for row in ROWS[1:]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_block_may_end_anywhere(monkeypatch, encoding):
    rows = [[f"{n}", f"é{n}\nsecond line\nand a third" if n % 3 else "plain"] for n in range(200)]
    Path("a.csv").write_bytes(
        as_csv([["id", "text"], *rows]).replace("\n", "\r\n").encode(encoding)
    )
    monkeypatch.setattr(blocks, "BLOCK", 201)
    assert read("a.csv")[1] == rows


def test_what_shows_only_late_in_a_file_still_counts(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 4096)
    start = "id\ttext\n" + "".join(f"{n}\tplain words number {n}\n" for n in range(5000))
    Path("a.tsv").write_bytes(f'{start}1\t"une très bonne soirée\n2\tà refaire\n'.encode("cp1252"))
    assert read("a.tsv")[2][-2:] == ['"une très bonne soirée', "à refaire"]
    Path("b.tsv").write_text(f"{start}1\ttoo\tmany\n")
    with pytest.raises(InputError, match="line 5002: expected 2 fields"):
        read_documents(Path("b.tsv"), Request(Reading(every_row=True)))


@pytest.mark.parametrize(
    ("name", "content", "names", "texts"),
    [
        ("a.txt", "good, very\n\n bad, very \n", ["text"], ["good, very", "", "bad, very"]),
        ("a.txt", "id;feedback\n1;it is too loud\n", ["id", "feedback"], ["it is too loud"]),
        ("a.txt", "good review, very\n", ["text"], ["good review, very"]),
        ("a.csv", "n,said\n1,it is too loud", ["n", "said"], ["it is too loud"]),
        ("a.txt", "5 stars", ["text"], ["5 stars"]),
        ("a.csv", 'text\n"good, very"\n\nbad\n', ["text"], ["good, very", "", "bad"]),
        ("a.csv", "review\ngood, very\nbad, very\n", ["review"], ["good, very", "bad, very"]),
        ("a.csv", "I liked it a lot\nI did not\n", ["text"], ["I liked it a lot", "I did not"]),
        ("a.csv", ",text\n0,good review\n1,bad\n", ["", "text"], ["good review", "bad"]),
        (
            "a.csv",
            "ticket,problem\n1,it does not start\n",
            ["ticket", "problem"],
            ["it does not start"],
        ),
        ("a.csv", "1,\n2,it does not start\n", ["column_1", "text"], ["", "it does not start"]),
        ("a.csv", 'id, text\n1, "good, very"\n', ["id", "text"], ["good, very"]),
        ("a.csv", 'text\n"Good", he said\nbad\n', ["text"], ['"Good", he said', "bad"]),
        ("a.csv", "id,text\n", ["id", "text"], []),
        ("a.txt", "__label__a good\n__label__b bad\n", ["label", "text"], ["good", "bad"]),
        ("a.txt", "".join(f"{t}@{t[0]}\n" for t in MANY), ["text", "column_2"], MANY),
        (
            "a.dev",
            "1 fine film\n0 poor film\n" * 10,
            ["label", "text"],
            ["fine film", "poor film"] * 10,
        ),
        ("a.txt", "text\n" + "it\\u2019s\n" * 3, ["text"], ["text", *["it\u2019s"] * 3]),
        ("a.json", '["good", "bad"]', ["text"], ["good", "bad"]),
        ("a.json", '{"rows": [{"text": "good"}, {"text": null}]}', ["text"], ["good", ""]),
        ("a.jsonl", '{"a": {"text": "good"}}\n{"b": NaN}\n', ["a", "b"], ["good", ""]),
    ],
)
def test_forms_without_labels_and_with(write, name, content, names, texts):
    found = read(write(name, content))
    assert (found[0], found[2]) == (names, texts)


def test_typed_values_keep_their_types():
    columns = {"text": ["good", None], "n": [1, None], "day": [date(2020, 1, 2)] * 2}
    rows = [["good", 1, date(2020, 1, 2)], [None, None, date(2020, 1, 2)]]
    pl.DataFrame(columns).write_parquet("a.parquet")
    pd.DataFrame(columns).to_excel("a.xlsx", index=False)
    assert read("a.parquet") == read("a.xlsx") == (list(columns), rows, ["good", ""])
    records = [{"text": "good", "n": 1.0, "tags": ["a", "b"]}] * 2
    Path("a.json").write_text(json.dumps(records, indent=1))
    assert read("a.json")[1] == [["good", 1.0, ["a", "b"]]] * 2


def test_the_text_column_is_the_users_then_the_models_and_is_never_guessed(write):
    path = write("a.csv", "title,pros,cons\nMy new kettle,it boils very fast,it is too loud\n")
    with pytest.raises(Question, match="several columns that could be the text"):
        read(path)
    assert read(path, expected=["cons"])[2] == ["it is too loud"]
    assert read(path, expected=["cons"], text=["title", 2])[2] == [
        "My new kettle it boils very fast"
    ]
    with pytest.raises(Question, match="has only some of them"):
        read(path, expected=["title", "body"])
    with pytest.raises(Question, match="may be a header or a text"):
        read(write("b.csv", "Feedback\nit boils very fast\n"))


def test_a_first_word_is_a_label_only_if_it_is_one_of_the_models_classes(write):
    path = write("a.txt", "\n".join(MANY))
    assert read(path, classes=["up", "down"])[2] == MANY
    assert read(path, classes=["good", "bad"])[1][1] == ["bad", "film of part 0"]
    assert read(path, classes=["good", "bad"], format="texts")[2] == MANY


def test_folders(write):
    for name in ("mail/a.txt", "mail/b.txt", "classes/up/1.txt", "classes/down/2.txt"):
        write(name, f"this is\n{name}\n")
    assert read("mail")[1] == [["a.txt", "this is\nmail/a.txt"], ["b.txt", "this is\nmail/b.txt"]]
    assert [row[0] for row in read("classes")[1]] == ["down", "up"]
    write("splits/train.csv", "text,label\ngood,up\n")
    write("splits/test.csv", "text,label\nbad,\n")
    assert read("splits")[1] == [["good", "up", "train"], ["bad", "", "test"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b'id,text\n1,fine\n2,"never, closed\n', "line 3: unexpected end"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text": \n', "line 3 is not valid JSON"),
        ("a.jsonl", b'{"text": "a"}\n[1]\n', "line 2 is not a JSON object"),
        ("a.txt", "é é é\né é\n".encode() + b"\xff\n", "line 3: a byte there is not"),
        ("a.txt", b"a" * 1_000_001, "line 1: over 1,000,000 characters"),
        ("a.csv", b"I liked it very much, really\nbad\nso so\n", "none is a header"),
        ("a.pdf", b"%PDF-1.4", "PDF is not read"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(name)
