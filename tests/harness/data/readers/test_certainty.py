"""What is certain is read, and the rest is refused with its cause and the answers that work."""

import json
import os
import shlex
import sys
from pathlib import Path

import pandas as pd
import polars
import pytest

from sentiboard import InputError, table
from sentiboard.errors import Question

OWNERS = ["The", "My", "Our"]
TEXTS = [f"{OWNERS[n % 3]} kettle lasted {n} days" for n in range(40)]
LABELS = ["good", "bad"] * 20
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})


def lines(pattern, labels=LABELS, texts=TEXTS):
    rows = zip(texts, labels * len(texts), strict=False)
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in rows)


def saved(frame, name="a.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(name, index=False)
    return name


def choices(source, match=None, **options):
    """The answers on offer, each of which must be enough."""
    with pytest.raises(Question, match=match) as caught:
        table(source, **options)
    for choice in caught.value.choices:
        table(**{"source": source, **options, **choice})
    return caught.value.choices


def sizes(dataset):
    return {name: len(examples) for name, examples in dataset.splits.items()}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<all>\n" + lines("<row>\n<t>{text}</t>\n</row>"), "XML is not read"),
        ("a.txt", lines('<row label="{label}">{text}</row>'), "XML is not read"),
        ("a.csv", "<!DOCTYPE html>\n" + lines("<p>{text},{label}</p>"), "HTML is not read"),
        ("a.txt", lines("- text: {text}\n  label: {label}"), "do not seem to start with labels"),
        ("a.dat", "%PDF-1.4\n" + lines("1 0 obj"), "PDF is not read"),
        ("a.py", lines("import {label}\nprint('{text}')"), "a .py file is not read"),
        ("a.txt", lines("text: {text}\nlabel: {label}"), "do not seem to start with labels"),
        ("a.txt", lines("{text}"), "do not seem to start with labels"),
        ("a.txt", lines("{label} liest gern", ["Der Mann", "Die Frau"]), "do not seem to start"),
        ("a.txt", lines("__label__{label},{text}"), "line 1: a space is missing"),
        ("a.csv", lines("photos/{text}.png,{label}", texts=range(40)), "file names"),
        ("a.csv", lines("{text},{label}", ["2020-01-01", "2020-01-02"]), "markup, code or dates"),
        ("a.csv", lines("{text},{label}", [n / 31 for n in range(30)], TEXTS * 3), "measurements"),
    ],
    ids=lambda value: value[:15],
)
def test_what_is_not_labelled_texts_is_refused(write, name, content, message):
    write(name, content)
    with pytest.raises(InputError, match=message):
        table(name)


@pytest.mark.parametrize("mark", ["@", " @ ", "#", "::", "|||"])
def test_a_label_may_follow_the_text_after_a_mark(write, mark):
    texts = ["Write to me@home, please", *TEXTS[1:]]
    write("a.txt", lines("{text}" + mark + "{label}", texts=texts))
    train = table("a.txt").train
    assert (list(train.texts), list(train.labels)) == (texts, LABELS)


def test_a_second_label_is_not_left_in_the_text(write):
    write("a.txt", lines("{label} 7.txt {text}", ["toys pos", "books neg", "music neg"]))
    assert choices("a.txt") == [{"label": 2}, {"label": 1}]
    assert list(table("a.txt", label=2).train.texts) == TEXTS


@pytest.mark.parametrize(
    "several", ["1,2", "1, 12", "1;2", "1|2", "1 2", "1/2", "1+2", "[1, 2]", "['a' 'b']", "(1, 2)"]
)
def test_several_labels_in_a_cell_are_refused(several):
    frame = FRAME.assign(label=["1", "2", "1", several] * 10)
    dropped, kept = choices(saved(frame), "several labels")
    assert (dropped, kept) == ({"labels": {several: None}}, {"labels": {several: several}})


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["0.5", "0.50", "0,5", "1"], 2),
        (["1", "1,000", "1.0", "10"], 3),
        (["3", "3,5", "5", "4,0"], 4),
        (["1", "1.5", "5", "-1"], 4),
        (["good", "very good", "bad", "very bad"], 4),
        (["Books|Crime", "Books|Verse", "Toys|Dolls", "Sci/Tech"], 4),
    ],
)
def test_single_labels_are_told_apart_by_their_meaning(labels, classes):
    assert len(table(saved(FRAME.assign(label=labels * 10))).classes) == classes


@pytest.mark.parametrize("title", ["prediction", "predicted_label", "y_pred", "gpt4_sentiment"])
def test_a_models_answers_are_never_taken_for_gold(title):
    frame = FRAME.rename(columns={"label": title})
    assert choices(saved(frame), "a model's answers") == [{"label": title}]
    frame["stars"] = [1, 2, 3, 4] * 10
    assert choices(saved(frame)) == [{"label": "stars"}, {"label": title}]
    assert table(frame.rename(columns={"stars": "gold_label"})).classes == tuple("1234")


def test_one_answer_settles_everything_that_is_open(cli):
    frame = pd.DataFrame({"pros": TEXTS, "cons": TEXTS, "mood": LABELS, "stars": [1, 2] * 20})
    frame["author"] = [n // 2 for n in range(40)]
    error = cli("inspect", saved(frame), status=2).stderr
    assert "text=pros, label=mood, group=author" in error
    assert {"text": "cons", "label": "stars", "group": False} in choices("a.csv")
    spec = next(word for word in shlex.split(error.splitlines()[2]) if word.startswith("table"))
    cli("inspect", spec)


def test_label_studio_gives_the_majority_of_its_annotators(write):
    def task(text, *votes):
        results = [[{"from_name": "mood", "value": {"choices": [vote]}}] for vote in votes]
        annotations = [{"result": result} for result in results]
        return {"data": {"text": text}, "annotations": annotations, "total_annotations": len(votes)}

    tasks = [task("a", "up"), task("b", "down", "up", "down"), task("c", "up", "down"), task("d")]
    write("a.json", json.dumps(tasks))
    dataset = table("a.json")
    assert (dataset.train.texts, dataset.train.labels) == (("a", "b"), ("up", "down"))
    assert "a.json: disputes on 'mood' with no majority, so without a label: 1." in dataset.remarks


@pytest.mark.parametrize(
    "shape",
    [lambda f: f.to_numpy().tolist(), lambda f: f.to_dict("list"), lambda f: f.to_dict("records")],
)
def test_json_may_be_keyed_by_split(write, shape):
    write("a.json", json.dumps({"train": shape(FRAME[:30]), "test": shape(FRAME[30:]), "v": 1}))
    dataset = table("a.json")
    assert (list(dataset.test.texts), list(dataset.train.labels)) == (TEXTS[30:], LABELS[:30])


def test_a_folder_saved_by_hugging_face_is_read(write):
    write("d/dataset_dict.json", '{"splits": ["train", "test"]}')
    for split, part in {"train": FRAME[:30], "test": FRAME[30:]}.items():
        write(f"d/{split}/state.json", "{}")
        write(f"d/{split}/dataset_info.json", "{}")
        frame = polars.DataFrame(part.to_dict("list"))
        frame.write_ipc_stream(f"d/{split}/data-00000-of-00001.arrow")
    assert sizes(table("d")) == {"train": 30, "test": 10}
    assert sizes(table("d/train")) == {"train": 30}


def test_stray_quotes_swallow_no_rows_even_beside_a_rare_label(write):
    rows = lines("{text}\t{label}").splitlines()
    rows[5], rows[20] = '"opens here\trare', 'closes here"\tgood'
    write("a.tsv", "\n".join(rows))
    assert len(table("a.tsv").train) == 40


def test_examples_above_a_header_are_kept(write):
    rows = lines("{label},{text}").splitlines()
    write("a.csv", "\n".join([*rows[:5], "polarity,tweet", *rows[5:]]))
    assert list(table("a.csv").train.texts) == TEXTS


def test_escapes_are_decoded_only_where_they_are_the_rule():
    escaped = r"Fine.\nIt\u2019s \"new\" \ud83d\ude00 in C:\new"
    frame = FRAME.assign(text=[escaped] * 5 + TEXTS[5:])
    assert table(frame).train.texts[0] == 'Fine.\nIt\u2019s "new" \U0001f600 in C:\\new'
    assert table(frame, escapes=False).train.texts[0] == escaped
    for texts in ([r"see C:\new\table"] * 40, [r"\nu \times \alpha"] * 40, [r"a\nb", *TEXTS[1:]]):
        assert list(table(FRAME.assign(text=texts)).train.texts) == texts


@pytest.mark.parametrize("word", ["хороший чайник", "café"])
def test_a_broken_byte_is_refused_with_its_line(word):
    rows = [f"{word} {n},{label}".encode() for n, label in enumerate(LABELS)]
    rows[6] = b"\xd0 " + rows[6]
    Path("a.csv").write_bytes(b"\n".join(rows))
    assert choices("a.csv", "line 7") == [{"encoding": "utf-8"}]


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (("most.txt", "all.txt"), "{text}@{label}"),
        (("agree50.txt", "agree75.txt"), "{text}@{label}"),
        (("most.txt", "all.txt"), "{label} {text}"),
        (("a/train.csv", "b/train.csv"), "{text},{label}"),
    ],
)
def test_versions_of_a_table_are_neither_classes_nor_shards(write, names, pattern):
    write(f"d/{names[0]}", lines(pattern))
    write(f"d/{names[1]}", lines(pattern, texts=TEXTS[:20]))
    assert len(choices("d", "name one")) == 2


def test_a_choice_of_training_file_keeps_its_test_file():
    for name in ("en_train", "en_test", "german_train", "german_test"):
        saved(FRAME, f"d/{name}.csv")
    pairs = [(choice["source"].stem, choice["test"].stem) for choice in choices("d")]
    assert pairs == [("en_train", "en_test"), ("german_train", "german_test")]


def test_stray_files_are_named_and_are_no_class(write):
    write("d/pos.txt", lines("{text}", texts=TEXTS[:20]))
    write("d/neg.txt", lines("{text}", texts=TEXTS[20:]))
    for name in ("board.toml", "notes.md", "report.html", "scripts/clean.py"):
        write(f"d/{name}", "some words")
    write("d/out/boards/20240101-a.json", "{}")
    dataset = table("d")
    assert dataset.classes == ("neg", "pos")
    assert "d: left out board.toml, notes.md, report.html, scripts." in dataset.remarks
    write("d/todo.txt", "ask Ann")
    assert choices("d", "may be no class")[0] == {"labels": {"todo": None}}


def test_a_file_named_after_no_split_is_named():
    for name in ("train", "test", "trial"):
        saved(FRAME, f"d/{name}.csv")
    assert "d: left out trial.csv." in table("d").remarks


@pytest.mark.parametrize("pattern", ["d/{}/1.txt", "d/{}.txt"])
@pytest.mark.parametrize("classes", [("bus", "train"), ("exam", "test"), ("bus", "test", "train")])
def test_a_class_may_be_named_like_a_split(write, pattern, classes):
    for name in classes:
        write(pattern.format(name), f"words about the {name}")
    assert table("d").classes == classes


def test_the_files_of_one_split_are_a_dataset(write):
    write("d/val_text.txt", lines("{text}"))
    write("d/val_labels.txt", lines("{label}"))
    assert list(table("d").train.labels) == LABELS
    write("d/val_labels.txt", lines("{label}", [0, 1]))
    for name in ("d/val_text.txt", "d/val_labels.txt"):
        assert choices(name)[0] == {"source": Path("d").absolute()}


def test_a_column_of_split_names_is_used_whatever_its_title():
    frame = FRAME.assign(usage=["Train"] * 30 + ["holdout"] * 10)
    assert sizes(table(frame)) == {"train": 30, "test": 10}
    assert sizes(table(frame, split=False)) == {"train": 40}


@pytest.mark.parametrize(("title", "train", "test"), [("is_test", 0, 1), ("isTrain", True, False)])
def test_a_column_that_flags_a_split_is_asked_about(title, train, test):
    frame = FRAME.assign(**{title: [train] * 30 + [test] * 10})
    assert choices(frame) == [{"split": title}, {"split": False}]
    assert sizes(table(frame, split=title)) == {"train": 30, "test": 10}


@pytest.mark.parametrize("title", ["group", "author", "user_name", "ProductId", "review_id"])
def test_groups_are_asked_about_only_where_they_can_leak(title):
    frame = FRAME.assign(**{title: [n // 4 for n in range(40)]})
    assert choices(frame) == [{"group": title}, {"group": False}]
    assert table(frame, group=False).train.groups is None
    assert table(FRAME.assign(**{title: range(40)})).train.groups is None
    assert table(FRAME.assign(**{title: LABELS})).train.groups is None
    assert sizes(table(frame[:32], test=frame[32:])) == {"train": 32, "test": 8}
    assert choices(frame.assign(split=["train"] * 3 * 10 + ["test"] * 10)) == [{"group": False}]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_are_spelt_out(write):
    odd = os.fsdecode(b"caf\xe9")
    write(f"d/{odd}/{odd}.txt", "one text")
    write("d/tea/1.txt", "another")
    write(f"d/{odd}.md", "notes")
    dataset = table("d")
    assert (dataset.classes[0], dataset.train.ids[0]) == (r"caf\xe9", r"caf\xe9")
    assert r"d: left out caf\xe9.md." in dataset.remarks


def test_a_handful_of_groups_is_not_offered_to_split_by():
    assert choices(FRAME.assign(group=list("abcde") * 8), "too few") == [{"group": False}]
    assert choices(FRAME.assign(split=[1] * 30 + [2] * 10), "which rows") == [{"split": False}]


def test_a_separator_inside_every_label_is_not_the_files(write):
    write("a.csv", "text,tags\n" + lines("{text},{label}", ["a;b", "b;c"]))
    with pytest.raises(InputError, match="several labels"):
        table("a.csv")


def test_a_plain_label_may_end_the_line(write):
    write("a.txt", lines("{text} {label}", ["pos", "neg"]))
    assert (list(table("a.txt").train.texts), table("a.txt").classes) == (TEXTS, ("neg", "pos"))


def test_records_in_place_of_labels_are_refused(write):
    records = [{"text": t, "tags": [{"label": y}]} for t, y in zip(TEXTS, LABELS, strict=True)]
    write("a.json", json.dumps(records))
    with pytest.raises(InputError, match="markup, code or dates"):
        table("a.json")


def test_a_word_list_beside_a_split_is_left_out(write):
    write("d/train.txt", lines("{label} {text}"))
    write("d/vocab.txt", "kettle\ndays\n")
    assert table("d").classes == ("bad", "good")


def test_a_word_list_beside_classes_is_asked_about(write):
    write("d/pos.txt", lines("{text}", texts=TEXTS[:20]))
    write("d/neg.txt", lines("{text}", texts=TEXTS[20:]))
    write("d/stopwords.txt", lines("word{text}", texts=range(20)))
    assert choices("d")[0] == {"labels": {"stopwords": None}}


def test_a_table_beside_text_files_is_asked_about(write):
    write("d/pos.txt", lines("{text}", texts=TEXTS[:20]))
    write("d/neg.txt", lines("{text}", texts=TEXTS[20:]))
    saved(FRAME, "d/all.csv")
    assert choices("d") == [{"source": Path("d/all.csv").resolve()}, {"format": "texts"}]
    assert table("d", format="texts").classes == ("neg", "pos")


def test_files_whose_lines_start_with_labels_are_not_taken_for_classes(write):
    write("d/north.txt", lines("{label} kettle {text}", ["joy", "anger"], range(20)))
    write("d/south.txt", lines("{label} teapot {text}", ["joy", "anger"], range(20)))
    north, south, as_classes = choices("d", "several tables")
    assert table(**north).classes == table(**south).classes == ("anger", "joy")
    assert table("d", **as_classes).classes == ("north", "south")


def test_each_class_may_start_its_texts_with_words_of_its_own(write):
    write("d/pos.txt", lines("{label} kettle {text}", ["great", "fine"], range(20)))
    write("d/neg.txt", lines("{label} kettle {text}", ["poor", "awful"], range(20)))
    assert table("d").classes == ("neg", "pos")


def test_labels_joined_by_spaces_are_refused_though_few_stand_alone():
    frame = FRAME.assign(label=["anger joy", "joy love", "anger love", "joy"] * 10)
    dropped, _ = choices(frame.assign(label=[*frame.label[:-1], "fear"]), "several labels")
    assert list(dropped["labels"]) == ["anger joy", "anger love", "joy love"]


def test_xml_files_are_not_taken_for_classes(write):
    for name in ("positive", "negative"):
        write(
            f"d/{name}.review", lines("<review>\n<text>\n{text} " + name + "\n</text>\n</review>")
        )
    with pytest.raises(InputError, match="XML is not read"):
        table("d")


@pytest.mark.parametrize(
    ("stray", "reason"),
    [
        (lines("gathered in spring, batch {text}", texts=range(12)), "is tiny"),
        (lines("logreg(C={text})   0.912  0.031   2", texts=range(60)), "figures"),
        (lines("a.csv, {label}, test, 0.{text}, 0.5", texts=range(60)), "figures"),
        (lines("{text} fine"), "repeats the texts"),
    ],
)
def test_a_file_unlike_the_classes_is_asked_about(write, stray, reason):
    write("d/pos.txt", lines("{text} fine") + lines("{text} well") + lines("{text} nicely"))
    write("d/neg.txt", lines("{text} only") + lines("{text} alas"))
    write("d/spare.txt", stray)
    assert choices("d", reason)[0] == {"labels": {"spare": None}}


def test_a_report_saved_among_the_classes_is_never_trained_on(write, cli):
    write("pos.txt", lines("{text} fine"))
    write("neg.txt", lines("{text} alas"))
    command = ("run", "--dataset", ".", "--system", "ngrams + logreg", "--seeds", "2")
    cli(*command, "--output", "first.txt")
    assert "'first'" in cli(*command, status=2).stderr


def test_folders_with_the_same_texts_are_not_classes(write):
    for number, text in enumerate(TEXTS):
        write(f"d/old/{number}.txt", text)
        write(f"d/new/{number}.txt", text)
    with pytest.raises(InputError, match="hold the same texts"):
        table("d")


def test_each_class_folder_may_number_its_files_from_one(write):
    for number, text in enumerate(TEXTS):
        write(f"d/{LABELS[number]}/{number // 2}.txt", text)
    assert table("d").classes == ("bad", "good")


def test_files_whose_lines_end_in_labels_are_not_classes(write):
    write("d/north.txt", lines("{text} {label}", [0, 1], TEXTS[:20]))
    write("d/south.txt", lines("{text} {label}", [0, 1], TEXTS[20:]))
    assert [table(**choice).classes for choice in choices("d")] == [("0", "1")] * 2


@pytest.mark.parametrize("title", ["groups", "authors", "group_key", "group_idx", "business", "id"])
def test_groups_go_by_many_names(title):
    frame = FRAME.assign(**{title: [n // 4 for n in range(40)]})
    assert choices(frame) == [{"group": title}, {"group": False}]


def test_ids_that_start_again_in_each_split_are_no_groups():
    frame = FRAME.assign(id=[*range(30), *range(10)], split=["train"] * 30 + ["test"] * 10)
    assert sizes(table(frame)) == {"train": 30, "test": 10}


def test_a_few_groups_shared_with_a_given_split_can_be_dropped():
    frame = FRAME.assign(author=[*range(30), 0, *range(31, 40)])
    assert choices(frame[:30], test=frame[30:]) == [{"group": "author"}, {"group": False}]


@pytest.mark.parametrize(
    ("title", "cells", "test"),
    [
        ("usage", ["train"] * 30 + ["test"] * 8 + ["exclude"] * 2, 8),
        ("test_mask", [False] * 30 + [True] * 10, 10),
        ("is_held_out", ["no"] * 30 + ["yes"] * 10, 10),
    ],
)
def test_a_column_that_hints_at_splits_is_asked_about(title, cells, test):
    frame = FRAME.assign(**{title: cells})
    assert choices(frame) == [{"split": title}, {"split": False}]
    dataset = table(frame, split=title)
    assert sizes(dataset) == {"train": 30, "test": test}
    assert ("rows marked 'exclude' left out: 2" in str(dataset.remarks)) == ("exclude" in cells)


@pytest.mark.parametrize("title", ["data_split", "train_test", "set"])
def test_splits_in_code_are_not_ignored_in_silence(title):
    assert choices(FRAME.assign(**{title: [0] * 30 + [1] * 10})) == [{"split": False}]


def test_a_split_called_eval_is_dev(write):
    records = FRAME.to_dict("records")
    write("a.json", json.dumps({"train": records[:30], "eval": records[30:]}))
    saved(FRAME[:30], "d/tweet_eval_train.csv")
    saved(FRAME[30:], "d/eval.csv")
    assert sizes(table("a.json")) == sizes(table("d")) == {"train": 30, "dev": 10}


@pytest.mark.parametrize(("title", "other"), [("lang", "tone"), ("topic", "sentiment_score")])
def test_the_only_column_of_classes_need_not_be_the_label(title, other):
    frame = pd.DataFrame({"headline": TEXTS, other: [n / 41 for n in range(40)], title: LABELS})
    assert choices(frame, "does not say that it is the label") == [{"label": title}]
    assert table(frame.drop(columns=other).assign(id=range(40))).classes == ("bad", "good")


@pytest.mark.parametrize("labels", [["pos", "neg"], ["joy", "fear"]])
@pytest.mark.parametrize("start", ["{label}:", "__label__{label}:", "__label__{label}-"])
def test_a_label_that_runs_into_its_text_is_asked_about(write, start, labels):
    texts = [f"{word} so-so: day {n}" for word in ("a", "my", "our", "one", "no") for n in range(8)]
    write("a.txt", lines(start + "{text}", labels, texts))
    train = table("a.txt", **choices("a.txt", "a space is missing")[0]).train
    assert (list(train.texts), list(train.labels)) == (texts, labels * 20)


def test_a_label_may_name_a_subclass(write):
    labels = [f"{kind}:{kind.lower()}{n}" for kind in ("TOOL", "FOOD") for n in range(5)]
    write("a.txt", lines("{label} {text}", labels))
    assert len(table("a.txt").classes) == 10


@pytest.mark.parametrize(
    "labels", [["1,5", "1", "2,5", "12"], ["joy/fear", "joy", "anger+love", "anger"]]
)
def test_a_list_may_hold_labels_that_never_stand_alone(labels):
    dropped, _ = choices(FRAME.assign(label=labels * 10), "several labels")
    assert set(dropped["labels"]) == set(labels[::2])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["1", "1,5", "2", "2,5"], 4),
        (["1/5", "5/5", "3/5", "2/5"], 4),
        (["1000", "1,000", "1", "1.0"], 2),
    ],
)
def test_numbers_with_marks_in_them_are_single_labels(labels, classes):
    assert len(table(FRAME.assign(label=labels * 10)).classes) == classes


def test_latex_is_not_taken_for_escapes():
    texts = [rf"{text} at $\theta$ and $\nu + \rho$" for text in TEXTS]
    assert list(table(FRAME.assign(text=texts)).train.texts) == texts
    frame = FRAME.assign(text=[rf"{text} \times two" for text in TEXTS])
    assert choices(frame) == [{"escapes": True}, {"escapes": False}]


@pytest.mark.parametrize("neighbour", ["reviews.md", "reviews_labels.txt"])
def test_a_neighbouring_dataset_is_not_offered(write, neighbour):
    write("d/reviews.txt", lines("{text}"))
    write(f"d/{neighbour}", lines("{label}"))
    saved(FRAME[:30], "d/train.csv")
    saved(FRAME[30:], "d/test.csv")
    assert not any("source" in choice for choice in choices("d/reviews.txt"))
