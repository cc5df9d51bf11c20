import csv
import gzip
import io
import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiboard import InputError, table

TEXTS = [
    "Fine, if a little slow; we'd go again",
    'The café said "never again" \N{EM DASH} and meant it',
    "NA",
    "null",
    "a first line\nand a second one",
    "8\N{NO-BREAK SPACE}1/2 is naïve but très élégant",
    *(f"visit number {number} went as expected" for number in range(10)),
]
LABELS = ["positive", "negative"] * 8
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
ONE_LINE = [text.replace("\n", " ") for text in TEXTS]
RECORDS = FRAME.to_dict("records")


def as_csv(frame=FRAME, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def binary(save):
    save(file := io.BytesIO())
    return file.getvalue()


def lines(pattern):
    return "".join(pattern.format(text=t, label=y) for t, y in zip(ONE_LINE, LABELS, strict=True))


def read(name, content, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return table(name, **options)


SAVED = {
    "plain.csv": as_csv(),
    "bom.csv": as_csv().encode("utf-8-sig"),
    "crlf.csv": as_csv().replace("\n", "\r\n"),
    "mac.csv": as_csv().replace("\n", "\r"),
    "utf16.txt": as_csv(sep="\t").encode("utf-16"),
    "cp1252.csv": as_csv().encode("cp1252"),
    "semicolons.csv": "sep=;\n" + as_csv(sep=";"),
    "pipes.txt": as_csv(sep="|"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "indexed.csv": as_csv(index=True),
    "headless.csv": as_csv(header=False),
    "label first.tsv": as_csv(FRAME[["label", "text"]], sep="\t", header=False),
    "titled.csv": "Reviews, as exported\n,\n" + as_csv() + "\n,\nTotal,16\n",
    "form.csv": "Our survey\n"
    + as_csv(header=["How was your stay with us?", "Was it good, overall?"]),
    "spelt.csv": as_csv()
    .replace("positive", "Positive ", 2)
    .replace("negative", "negative.", 1)
    .replace("text,label", " Text ,LABEL"),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    "book.xlsx": binary(lambda file: FRAME.to_excel(file, startrow=2, startcol=1, index=False)),
    "columns.parquet": binary(polars.from_dicts(RECORDS).write_parquet),
    "records.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "by id.json": FRAME.to_json(orient="index"),
    "lines.jsonl": "\n\n".join(json.dumps({"post": record}) for record in RECORDS),
}
LINE_BY_LINE = {
    "fasttext.txt": lines("__label__{label} {text}\n"),
    "label.first": lines("{label} {text}\n\n"),
    "raw.txt": lines("{text}\t{label}\n"),
}


@pytest.mark.parametrize("name", [*SAVED, *LINE_BY_LINE])
def test_however_it_was_saved_it_reads_the_same(name):
    train = read(name, (SAVED | LINE_BY_LINE)[name]).train
    assert list(train.texts) == (TEXTS if name in SAVED else ONE_LINE)
    assert list(train.labels) == LABELS


def test_a_data_frame_reads_the_same():
    assert table(FRAME).train.texts == table(polars.from_dicts(RECORDS)).train.texts == (*TEXTS,)


def test_unbalanced_quotes_and_odd_line_breaks_swallow_no_row():
    texts = ['" an open quote', "next\x85line in a row", 'a closing one"', "and so it ends"] * 2
    content = "".join(f"{text} {n}\t{n % 2}\n" for n, text in enumerate(texts))
    assert read("a.txt", content).train.texts == tuple(f"{t} {n}" for n, t in enumerate(texts))


@given(
    st.lists(st.text('ab ,;"\n\té', max_size=12), min_size=8, max_size=8), st.sampled_from(",;\t")
)
def test_any_text_that_a_csv_writer_saves_is_read_back(tmp_path_factory, texts, separator):
    path, texts = tmp_path_factory.getbasetemp() / "written.csv", [*texts[1:], "not empty"]
    content = as_csv(pd.DataFrame({"text": texts, "label": LABELS[:8]}), sep=separator)
    assert list(read(path, content.encode("utf-8-sig")).train.texts) == [t.strip() for t in texts]


@given(
    st.sampled_from(sorted(SAVED)), st.integers(0, 900), st.binary(max_size=4), st.integers(0, 9)
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, at, junk, cut):
    content = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    with suppress(InputError):
        path = tmp_path_factory.getbasetemp() / name
        assert len(read(path, content[:at] + junk + content[at + cut :]).train) <= len(TEXTS) + 3


def test_labels_are_mapped_and_every_change_is_counted():
    stars = ["1", "1.0", "2", "3", " 4", "5", "5.00E+00", ""]
    content = "stars,body\n" + "".join(f"{s},some words on {n} \n" for n, s in enumerate(stars))
    assert read("a.csv", content).classes == ("1", "2", "3", "4", "5")
    dataset = table("a.csv", labels={1: "bad", 2: "bad", 3: None, 4: "good", 5: "good"})
    assert dataset.train.labels == ("bad",) * 3 + ("good",) * 3
    assert dataset.remarks == (
        "a.csv: 8 rows; text from column 'body', label from column 'stars'.",
        "a.csv: labels mapped: 6.",
        "a.csv: rows dropped by labels=: 1.",
        "a.csv: rows without a label dropped: 1.",
        "a.csv: texts trimmed of spaces: 6.",
    )


def test_columns_give_ids_groups_and_splits():
    frame = FRAME.assign(review_id=range(16), author=["a", "b", "c", "d"] * 4)
    frame["split"] = ["train"] * 10 + ["Validation"] * 2 + ["test"] * 4
    dataset = read("a.csv", as_csv(frame), group="author")
    assert (dataset.dev.ids, dataset.test.groups) == (("10", "11"), tuple("abcd"))


@pytest.mark.parametrize(
    "layout",
    [
        {
            "train/pos/1.txt": "a",
            "train/neg/1.txt": "b",
            "train/unsup/1.txt": "x",
            "README": "",
            "train/urls_pos.txt": "x",
            "test/pos/1.txt": "c",
            "test/neg/.DS_Store": "x",
        },
        {
            "mr.train.pos": "a\n",
            "mr.train.neg": "b\n",
            "testing.jsonl": '{"text": "c", "y": "pos"}\n' * 2,
        },
        {
            "train-0.csv": "text,label\nb,neg",
            "train-1.csv": "text,label\na,pos",
            "my_test.tsv": "label\ttext\npos\tc",
        },
    ],
)
def test_splits_and_classes_are_found_in_a_folder(write, layout):
    for name, content in layout.items():
        write(f"folder/{name}", content)
    dataset = table("folder")
    assert (dataset.train.texts, dataset.train.labels) == (("b", "a"), ("neg", "pos"))
    assert (dataset.test.texts[0], dataset.test.labels[0]) == ("c", "pos")


def test_a_treebank_may_be_indented_and_its_phrase_labels_are_mapped():
    content = "(4\n  (2 a)\n  (3 treat))\n(0 (2 a) (1 bore))\n"
    dataset = read("mine.txt", content, labels={0: "bad", 1: "bad", 2: None, 3: "good", 4: "good"})
    assert [a.tolist() for a in dataset.train.node_labels(dataset.classes)] == [
        [-1, 1, 1],
        [-1, 0, 0],
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            as_csv(FRAME.set_axis(["text", "mood"], axis=1).assign(stars=[1, 2] * 8)),
            "label= from: 'mood', 'stars'",
        ),
        (
            "a.csv",
            as_csv(FRAME.set_axis(["pros", "label"], axis=1).assign(cons=TEXTS)),
            "text= from: 'pros', 'cons'",
        ),
        (
            "a.csv",
            as_csv() + "one, two,positive\nlast,negative",
            "line 19: expected 2 fields, not 3",
        ),
        ("a.csv", as_csv() + '"never closed,positive\nlast,negative', "line 19: unexpected end"),
        ("a.csv", as_csv() + "unrated,NA", "'NA' may be a class or a missing value"),
        ("a.csv", "text,label\n", "has no examples"),
        ("a.xlsx", "", "is empty"),
        ("a.csv", "text,label\n" + "a,1\nb,2\n" * 20 + "c,about 3", "'about 3' may be a class"),
        ("a.csv", "text,label\n,1\n,2", "every train text of a.csv is empty"),
        ("a.txt", "".join(f"word{n} starts a line\n" for n in range(30)), "do not seem to start"),
        ("a.txt", "__label__a __label__b text", "line 1 has 2 labels"),
        ("a.jsonl", '{"text": "a", "labels": [1, 2]}\n' * 2, "several labels"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": ', "line 2 is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", SAVED["book.xlsx"][:-50], "cannot be read as a spreadsheet"),
        ("a.txt", "(1 (1 a) (1 b))\n(0 (1 a) (1 b)\n", "line 2: malformed tree"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_quoted_line_break_stands_even_if_each_line_has_one_comma():
    content = 'label,text\npos,good film\nneg,"Dear team\nThanks, but no"\npos,nice\nneg,bad\n'
    assert read("a.csv", content).train.texts[1] == "Dear team\nThanks, but no"


def test_stray_quotes_swallow_no_rows_in_a_ragged_file():
    rows = [f"text number {n}\t{n % 2}" for n in range(30)]
    rows[3], rows[9], rows[20] = '"opens here\t1', "a spare tab\t1\t", 'closes here"\t0'
    assert len(read("a.tsv", "\n".join([*rows, "Source: me"])).train) == 30
    with pytest.raises(InputError, match="line 4: a quote opens there"):
        read("a.csv", "\n".join(rows).replace("\t", ","))


def test_quotes_escaped_by_backslashes_are_understood():
    content = 'id\ttext\tlabel\n1\t"a \\"fine\\" film"\t"pos"\n2\t"a bad film"\t"neg"\n'
    assert read("a.tsv", content).train.texts[0] == 'a "fine" film'


def test_survey_headers_are_not_examples():
    answers = "".join(f"my answer {n},{y}\n" for n, y in enumerate(["Good", "Bad"] * 9 + ["Awful"]))
    assert read("a.csv", "Please tell us why,Satisfaction\n" + answers).classes == (
        "Awful",
        "Bad",
        "Good",
    )
    exported = 'Q1,Q2\nWhy is that?,How was it?\n"{""ImportId"":1}","{""ImportId"":2}"\n'
    assert len(read("b.csv", exported + answers).train) == 19


def test_files_with_labels_of_their_own_are_not_taken_for_classes(write):
    for number in (1, 2):
        write(f"hub/data/train{number}.txt", f"__label__a one {number}\n__label__b two {number}")
    assert table("hub").train.labels == ("a", "b") * 2
    (
        write("pair/train_text.txt", "one\ntwo\nthree\nfour"),
        write("pair/train_labels.txt", "0\n1\n0\n1"),
    )
    assert table("pair").train.labels == ("0", "1") * 2
    write("sites/imdb.txt", "good\t1\nbad\t0"), write("sites/yelp.txt", "fine\t1\npoor\t0")
    with pytest.raises(InputError, match="several tables"):
        table("sites")


def test_a_given_encoding_survives_a_stray_byte_and_counts_it():
    dataset = read("a.csv", as_csv().encode().replace(b"NA", b"N\xc3"), encoding="utf-8")
    assert dataset.train.texts[1] == TEXTS[1]
    assert "a.csv: unreadable characters: 1." in dataset.remarks


def test_blank_lines_do_not_shift_labels_that_stand_in_another_file(write):
    write("d/texts.txt", "".join(f"text number {n}\n" if n != 1 else "\n" for n in range(12)))
    write("d/labels.txt", "".join(f"{'ab'[n % 2]}\n" if n != 10 else "\n" for n in range(12)))
    train = table("d").train
    assert train.texts[1:3] == ("", "text number 2")
    assert "".join(train.labels) == "abababababb"


def test_the_test_file_is_read_by_the_columns_of_train():
    FRAME.rename(columns={"label": "sentiment"}).to_csv("train.csv", index=False)
    FRAME.assign(sentiment=LABELS, label=LABELS[::-1]).to_csv("test.csv", index=False)
    assert list(table("train.csv", test="test.csv").test.labels) == LABELS


@pytest.mark.parametrize(
    ("files", "classes"),
    [
        ("pos_1.txt pos_2.txt neg_1.txt neg_2.txt", "neg pos"),
        ("stars_1.txt stars_2.txt", "1 2"),
        ("unsupported/1.txt license/1.txt unsup/1.txt LICENSE.txt", "license unsupported"),
    ],
)
def test_classes_are_named_after_files_or_folders(write, files, classes):
    for name in files.split():
        write(f"d/{name}", f"this is the text of {name}")
    assert table("d").classes == tuple(classes.split())


def test_a_key_of_labels_that_no_row_has_is_named():
    remarks = table(FRAME, labels={"positive": "good", "negativ": "bad"}).remarks
    assert "the data frame: labels= names negativ, which no row has." in remarks


def test_splits_without_headers_may_order_their_columns_differently(write):
    write("d/train.tsv", lines("{text}\t{label}\n"))
    write("d/test.tsv", lines("{label}\t{text} again\n"))
    assert list(table("d").test.labels) == LABELS


def test_numbered_files_that_spell_their_labels_differently_are_not_joined(write):
    write("d/reviews_2023.csv", as_csv())
    write("d/reviews_2024.csv", as_csv(FRAME.assign(text=FRAME.text + " too", label=[1, 0] * 8)))
    with pytest.raises(InputError, match="several tables"):
        table("d")
