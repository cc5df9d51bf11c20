import pytest

from sentiboard.data.sameness import wording


@pytest.mark.parametrize(
    "copy",
    [
        "THE CAFÉ ISN'T BAD",
        "The cafe\N{COMBINING ACUTE ACCENT} isn\N{RIGHT SINGLE QUOTATION MARK}t bad",
        "\N{FULLWIDTH LATIN CAPITAL LETTER T}he café  is n't\nbad .",
        '"The café isn\'t bad!!!" \N{HEAVY BLACK HEART}\N{VARIATION SELECTOR-16}',
        "RT @ann_1: RT @bo: The café isn't bad",
        "RT: the café isn't #bad @ann",
        "The café isn't bad https://t.co/Ab1?x=2 pic.twitter.com/Zz9 www.example.org http",
        "@USER The café isn&#x27;t bad HTTPURL",
        "RT @ ann : <user> The café isn't bad <url>",
        "The café -LRB- is n't -RRB- bad &amp;",
        "The caf\N{ZERO WIDTH SPACE}é isn't bad",
    ],
)
def test_a_near_copy_has_the_same_wording(copy):
    assert wording(copy) == wording("The café isn't bad")


@pytest.mark.parametrize(
    "copy", ["很好看@ann1", "@ann1很好看", "@小明 很好看", "很好https://t.co/a看"]
)
def test_no_space_need_part_a_handle_or_link_from_the_words(copy):
    assert wording(copy) == wording("很好看")


@pytest.mark.parametrize(
    "texts",
    [
        ["good", "not good", "good not", "goods"],
        ["a 1.5 rise", "a 15 rise", "I give it 3/10", "I give it 8/10"],
        ["👍", "👎", ":)", ":(", "@ann 😀", "@ann 😡", ""],
        ["@ann", "@bo", "https://t.co/a", "https://t.co/b"],
        ["write to ann@example.org", "write to ann@sample.org"],
        ["art is good", "is good", "good and/or bad", "good"],
        ["किताब", "कातिब", "很好", "不好", "хорошо", "плохо"],
    ],
)
def test_texts_that_say_different_things_stay_apart(texts):
    assert len({wording(text) for text in texts}) == len(texts)
