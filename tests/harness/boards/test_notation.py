from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiboard import InputError
from sentiboard.boards.notation import format_value, parse_spec, parse_value
from sentiboard.boards.specs import parse_systems


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TRUE", True),
        ("False", False),
        ("none", None),
        ("sum", "sum"),
        ("'true'", "true"),
        ("-1e-3", -0.001),
        ("(1, two)", (1, "two")),
        ("data.txt", "data.txt"),
        (r'"C:\Users\new\"', "C:\\Users\\new\\"),
    ],
)
def test_values(text, value):
    assert parse_value(text) == value
    assert type(parse_value(text)) is type(value)


def test_lists_expand_into_named_rows():
    rows = parse_systems("grid", "[glove, imdb] + torch_rnn(cell=[gru, lstm], sizes=(1, 2))")
    names = ["grid[glove,gru]", "grid[glove,lstm]", "grid[imdb,gru]", "grid[imdb,lstm]"]
    assert [row.name for row in rows] == names
    assert rows[1].spec == "glove + torch_rnn(cell=lstm, sizes=(1, 2))"


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "a(x=open('f').read())",
        "a(x=1 + 1)",
        "a(x=1, x=2)",
        "a(**b)",
        "a - b",
        "a +",
        "a(x=[])",
        "",
        "(" * 500 + "a" + ")" * 500,
        "a(" + ", ".join(f"p{n}=[1, 2, 3]" for n in range(30)) + ")",
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="cannot read"):
        parse_spec(text)


words = st.text(st.characters(exclude_categories=["C"], exclude_characters="'"))
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | words


def containers(inner):
    mappings = st.dictionaries(st.text("a1 -", max_size=3), inner, max_size=3)
    return st.lists(inner, max_size=3).map(tuple) | mappings


@given(st.recursive(scalars, containers))
def test_a_value_reads_back_as_it_is_printed(value):
    assert parse_value(format_value(value)) == value


@given(st.text("ab1()[],=+ .'\\-\n\0"))
def test_any_text_is_read_or_refused(text):
    with suppress(InputError):
        assert parse_spec(text)


def test_rows_of_one_component_are_named_by_their_arguments():
    rows = parse_systems("grid", "[ngrams(n=1), ngrams(n=2)] + logreg")
    assert [row.name for row in rows] == ["grid[ngrams(n=1)]", "grid[ngrams(n=2)]"]
