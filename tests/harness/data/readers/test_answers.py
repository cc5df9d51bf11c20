"""Answers made elsewhere are matched to the right examples and classes, or refused."""

import pandas as pd
import pytest

import sentiboard
from sentiboard import Examples, InputError, read_answers

TEXTS = [f"review number {n} of the hotel" for n in range(40)]
EXAMPLES = Examples(texts=TEXTS, ids=range(40))
GOLD = [0, 1] * 20
ANSWERS = pd.DataFrame({"id": range(40), "answer": ["bad", "good"] * 20})


@pytest.fixture
def read(tmp_path):
    def read(frame, classes=("bad", "good"), **options):
        frame.to_csv(tmp_path / "answers.csv", index=False)
        return read_answers(tmp_path / "answers.csv", EXAMPLES, classes, **options)

    return read


@pytest.mark.parametrize("column", ["text", "what was asked"])
def test_texts_that_contradict_their_ids_are_refused(read, column):
    renumbered = ANSWERS.assign(**{column: TEXTS})[::-1].assign(id=range(40))
    with pytest.raises(InputError, match="line 2: its text is not that of") as refusal:
        read(renumbered)
    assert read(renumbered, **refusal.value.choices[0]) == GOLD


def test_two_swapped_texts_are_noticed_though_one_holds_the_other(read):
    texts = [TEXTS[1], TEXTS[0], *TEXTS[2:]]
    with pytest.raises(InputError, match="its text is not that of"):
        read(ANSWERS.assign(text=texts))


@pytest.mark.parametrize("change", [str.upper, "Classify: {}!".format, lambda text: text[:20]])
def test_a_text_may_be_respelt_wrapped_or_cut(read, change):
    assert read(ANSWERS.assign(text=[change(text) for text in TEXTS])) == GOLD


@pytest.mark.parametrize("text", [None, "text"])
def test_texts_may_still_have_their_escapes(read, text):
    escaped = [text.replace(" of ", r"\n\u006ff ") for text in TEXTS]
    assert read(ANSWERS.assign(text=escaped), text=text) == GOLD


def test_translated_texts_can_be_ignored(read):
    assert read(ANSWERS.assign(text=[f"Bericht {n}" for n in range(40)]), text=False) == GOLD


def test_answers_may_use_the_labels_that_the_dataset_renames(run):
    frame = pd.DataFrame({"id": range(200), "text": [f"text {n}" for n in range(200)]})
    frame.assign(label=[1, 2, 4, 5] * 50).to_csv("stars.csv", index=False)
    frame.assign(answer=[2, "bad", 5, 4] * 50).to_csv("answers.csv", index=False)
    dataset = "table(stars.csv, labels={1: bad, 2: bad, 4: good, 5: good})"
    assert run("predictions(answers.csv)", dataset=dataset).rows[0]["accuracy"]["mean"] == 1


def test_an_answer_that_is_both_a_class_and_a_renamed_label_is_asked_about(read):
    options = {"classes": ("0", "1"), "renamed": {"1": "0", "2": "1"}}
    in_labels, in_classes = ANSWERS.assign(answer=[1, 2] * 20), ANSWERS.assign(answer=GOLD)
    with pytest.raises(InputError, match=r"'1' in answers\.csv is the name of a class") as refusal:
        read(in_labels, **options)
    as_labels, as_classes = refusal.value.choices
    assert read(in_labels, **options, **as_labels) == GOLD
    assert read(in_classes, **options, **as_classes) == GOLD


def test_an_id_means_the_same_sentence_at_every_grain_of_sst(run, write):
    for split in ("train", "dev", "test"):
        trees = [f"({n % 5} (2 {split}) (2 word{n}))\n" for n in range(50)]
        write(f"data/trees/{split}.txt", "".join(trees))
    fine = sentiboard.load("sst5").test
    pd.DataFrame({"id": fine.ids, "answer": fine.labels}).to_csv("answers.csv", index=False)
    board = run("predictions(answers.csv)", dataset=["sst2", "sst3", "sst5"])
    assert [row["accuracy"]["mean"] for row in board.rows] == [1, 1, 1]


@pytest.mark.parametrize("column", ["review", "tweet_text", "comment", "what was asked"])
def test_texts_of_another_split_are_refused_under_any_title(read, column):
    frame = ANSWERS.assign(**{column: [f"a guest wrote about room {n}" for n in range(40)]})
    with pytest.raises(InputError, match="its text is not that of") as refusal:
        read(frame, label="answer")
    assert refusal.value.choices == [{"text": False}]
    assert read(frame, text=False) == GOLD


def test_the_answerers_own_words_are_not_taken_for_texts(read):
    own = [f"I was unsure about case {n}" for n in range(40)]
    assert read(ANSWERS.assign(review=TEXTS, comment=own)) == GOLD
    assert read(ANSWERS.assign(explanation=own, label_text="good"), label="answer") == GOLD
