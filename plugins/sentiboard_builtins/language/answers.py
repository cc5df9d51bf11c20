"""Which class a language model's reply stands for."""

import regex

from sentiboard_builtins.language.prompts import words_of

NO_CLASS = -1

# The words that may stand beside a class name, as in "The sentiment of this text is positive".
# Any other word could change its meaning, as "not" does, and in a language that we do not know.
_HARMLESS = {"a", "an", "the", "this", "that", "it", "i", "my", "s", "d", "is", "would", "be", "as"}
_HARMLESS |= {"of", "for", "say", "best", "overall", "final", "correct", "classify", "classified"}
_HARMLESS |= {"describes", "described", "answer", "class", "label", "category", "text", "review"}
_HARMLESS |= {"sentiment", "tone", "topic", "intent"}
_END_OF_CLAUSE = regex.compile(r"[.,;:!(\n\N{EN DASH}\N{EM DASH}\N{IDEOGRAPHIC FULL STOP}]| - ")


def class_in(reply: str, names: list[str]) -> int:
    """The index of the class that a reply opens with, if it names no other. Or else NO_CLASS."""
    said = reply.casefold().rpartition("</think>")[2]  # what a model thinks aloud is no answer
    mentions = list(_mention_of_any(names).finditer(said))
    named = {tuple(words_of(mention[0])) for mention in mentions}
    if len(named) != 1:
        return NO_CLASS
    first = mentions[0]
    before = said[: first.start()]
    rest_of_clause = _END_OF_CLAUSE.split(said[first.end() :])[0]
    if not _HARMLESS.issuperset(words_of(before) + words_of(rest_of_clause)):
        return NO_CLASS
    return [words_of(name) for name in names].index(words_of(first[0]))


def _mention_of_any(names: list[str]) -> regex.Pattern[str]:
    """Finds a name as whole words. Longer ones come first, so "card fee" is not read as "card"."""
    longest_first = sorted(map(words_of, names), key=len, reverse=True)
    # Only these join a name's words. "Card. Fee" is two answers, unless a name has that full stop.
    marks = set(regex.findall(r"\W", "".join(names))) | set(" _-")
    gap = "[" + regex.escape("".join(sorted(marks))) + "]+"
    choices = "|".join(gap.join(words) for words in longest_first)
    return regex.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")
