"""Probabilities made elsewhere reach the right examples and classes, or are refused."""

from pathlib import Path

import numpy as np
import pytest

from sentiboard import Examples, InputError, read_predictions
from sentiboard.errors import Question
from sentiboard_builtins.models.predictions import Predictions

EXAMPLES = Examples(texts=["a dull film", "a fine film"], ids=[1, 2])
CLASSES = ("bad", "good")
EXPECTED = np.array([[0.8, 0.2], [0.3, 0.7]])


def read(content, classes=CLASSES, **options):
    Path("a.csv").write_text(content)
    return read_predictions(Path("a.csv"), EXAMPLES, classes, **options)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,p_good,p_bad\n2,0.7,0.3\n9,,\n1,0.2,0.8", {}),
        ("id;p_bad;p_good\n1;0,8;0,2\n2;0,3;0,7", {}),
        ("id,p_bad\n1,0.8\n2,0.3", {}),
        ("id,label,confidence,p_bad,p_good\n1,bad,.8,.8,.2\n2,good,.7,.3,.7", {}),
        ("id,s_bad,s_good\n1,.8,.2\n2,.3,.7", {"probabilities": "s_"}),
        ("id,a,b\n1,.2,.8\n2,.7,.3", {"probabilities": {"good": "a", "bad": "b"}}),
        ("id,score\n1,.2\n2,.7", {"probabilities": "score"}),
        ("id,prob_bad\n1,.8\n2,.3", {"probabilities": "prob_bad"}),
        ("id,p_no,p_yes\n1,.8,.2\n2,.3,.7", {"labels": {"no": "bad", "yes": "good"}}),
        ("id,p_very_bad,p_bad,p_good\n1,.5,.3,.2\n2,.1,.2,.7", {"renamed": {"very bad": "bad"}}),
        ("id,p_bad,p_mixed,p_good\n1,.4,.5,.1\n2,.3,0,.7", {"renamed": {"mixed": ""}}),
    ],
)
def test_probabilities_come_in_the_order_of_examples_and_classes(content, options):
    answers, probabilities = read(content, **options)
    assert answers == [0, 1]
    assert probabilities == pytest.approx(EXPECTED)


def test_rounded_rows_are_scaled_to_one():
    _, probabilities = read("id,p_a,p_b,p_c\n1,.33,.33,.33\n2,.34,.34,.33", classes="abc")
    assert probabilities.sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("cells", "fault"),
    [("-1.2,2.2", "logits"), ("30,70", "percentages"), (",1", "numbers"), (".3,.6", "sum to 1")],
)
def test_what_is_no_probability_is_refused_with_its_line(cells, fault):
    content = f"id,answer,p_bad,p_good\n1,bad,.8,.2\n2,good,{cells}"
    with pytest.raises(Question, match=f"line 3: .*{fault}") as refusal:
        read(content)
    assert read(content, **refusal.value.choices[0]) == ([0, 1], None)


def test_unusable_columns_that_nobody_asked_for_leave_the_named_answers_alone(caplog):
    content = "id,answer,p_bad,p_good\n1,bad,80,20\n2,good,30,70"
    assert read(content, label="answer") == ([0, 1], None)
    assert "percentages" in caplog.text
    with pytest.raises(InputError, match="percentages"):
        read(content, label="answer", probabilities="p_")


def test_columns_that_count_from_zero_are_not_taken_for_classes_that_count_from_one():
    with pytest.raises(InputError, match="0 is no class"):
        read("id,p_0,p_1\n1,.8,.2\n2,.3,.7", classes=("1", "2"))


def test_the_confidence_in_each_answer_is_not_taken_for_a_probability():
    options = {"label": "label", "probabilities": "score"}
    with pytest.raises(InputError, match="confidence in each answer"):
        read("id,label,score\n1,bad,.8\n2,good,.7", **options)
    by_a_low_threshold = read("id,label,score\n1,bad,.1\n2,good,.3", **options)
    assert by_a_low_threshold[0] == [0, 1]


def test_a_class_without_a_column_is_named():
    with pytest.raises(InputError, match="for the class 'c'"):
        read("id,p_a,p_b\n1,.5,.5\n2,.5,.5", classes="abc")


def test_a_column_that_may_hold_gold_labels_is_asked_about():
    content = "id,label,p_bad,p_good\n1,good,.8,.2\n2,good,.3,.7"
    with pytest.raises(Question) as refusal:
        read(content)
    answers = [read(content, **choice)[0] for choice in refusal.value.choices]
    assert answers == [[1, 1], [0, 1]]


def test_a_column_for_both_a_class_and_a_renamed_label_is_asked_about():
    content = "id,p_1,p_2\n1,.8,.2\n2,.3,.7"
    options = {"classes": ("0", "1"), "renamed": {"1": "0", "2": "1"}}
    with pytest.raises(Question, match="is the name of a class") as refusal:
        read(content, **options)
    assert read(content, **options, **refusal.value.choices[0])[1] == pytest.approx(EXPECTED)


def test_two_rows_for_an_example_must_agree():
    with pytest.raises(InputError, match="line 4: a second, different answer"):
        read("id,p_bad,p_good\n1,.8,.2\n2,.3,.7\n1,.6,.4")


def test_the_model_reads_its_file_once():
    Path("a.csv").write_text("id,p_bad,p_good\n1,.8,.2\n2,.3,.7")
    model = Predictions(Path("a.csv"), classes=CLASSES).fit(Examples(texts=["other"]), None)
    assert model.predict(EXAMPLES) == [0, 1]
    Path("a.csv").unlink()
    assert model.predict_proba(EXAMPLES) == pytest.approx(EXPECTED)


def test_a_board_can_name_the_columns(run, write):
    write("d.csv", "id,text,label\n" + "".join(f"{n},text {n},{n % 2}\n" for n in range(100)))
    write("a.csv", "id,x,y\n" + "".join(f"{n},{1 - n % 2},{n % 2}\n" for n in range(100)))
    board = run("predictions(a.csv, probabilities={0: x, 1: y}, label=false)", dataset="d.csv")
    assert board.rows[0]["accuracy"]["mean"] == 1
