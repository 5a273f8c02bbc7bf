"""Which class each column of scores is for. Names say so where they can, as in `prob_cat`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from os.path import commonprefix

from app.core.classes import Label, is_zero_one
from app.prepare.labels import Vocabulary
from app.prepare.values import folded

_SCORE_WORD = "probability|proba|prob|prediction|pred|score|class|label"
_PROBABILITY_OF = re.compile(rf"(?i)^(?:(?:.*[\W_])?(?:{_SCORE_WORD})|\W?p)[\W_]?")
_END_OF_WORD = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z0-9])")
_PUNCTUATION = re.compile(r"[\W_]+")
_DIGITS = re.compile(r"[0-9]{1,9}")
_WORDS_FOR_ONE = ("yes", "true", "positive")
_WORDS_FOR_ZERO = ("no", "false", "negative")
_SHORTEST_ABBREVIATION = 3


class ClassNames:
    """Finds the classes that the names of columns stand for."""

    def __init__(self, vocabulary: Vocabulary, classes: Sequence[Label]) -> None:
        self._vocabulary = vocabulary
        self._classes = set(classes)
        self._by_folded = _unambiguous([(folded(str(label)), label) for label in classes])
        self._by_letters = _unambiguous(
            [(_letters(word), label) for label in classes for word in _words_for(label, classes)]
        )

    def of_one(self, name: str) -> Label | None:
        """There is nothing to compare a lone name with, so only a word for a score can go."""
        stem = _PROBABILITY_OF.sub("", name, count=1).rstrip(")]")
        for label in self._find(name), self._find(stem, abbreviated=stem != name):
            if label is not None:
                return label
        return None

    def of_all(self, names: list[str]) -> list[Label] | None:
        """Each column's class, if the names settle that. Some may be of classes that no row has."""
        for abbreviated in False, True:
            for stems in _stems(names):
                if labels := self._of_stems(stems, abbreviated):
                    return labels
        return None

    def _of_stems(self, stems: list[str], abbreviated: bool) -> list[Label] | None:
        """Every known class has to have a column, and no two columns may have one class."""
        labels = []
        for stem in stems:
            label = self._find(stem, abbreviated=abbreviated)
            if label is None:
                label = self._vocabulary.of_name(stem)
            if label is None:
                return None
            labels.append(label)
        is_settled = self._classes <= set(labels) and len(set(labels)) == len(labels)
        return labels if is_settled else None

    def contradict(self, names: list[str], order: list[Label]) -> bool:
        """Whether any column is named after another class than the order gives it."""
        return any(
            self._find(stem) not in (None, label)
            for stems in _stems(names)
            for stem, label in zip(stems, order, strict=True)
        )

    def _find(self, stem: str, *, abbreviated: bool = False) -> Label | None:
        if (label := self._vocabulary.of_name(stem)) in self._classes:
            return label
        if folded(stem) in self._by_folded:
            return self._by_folded[folded(stem)]
        letters = _letters(stem)
        if letters in self._by_letters and not letters.isdigit():  # 1 is not -1
            return self._by_letters[letters]
        if not abbreviated or len(letters) < _SHORTEST_ABBREVIATION or not letters.isalpha():
            return None
        spelt_out = {label for word, label in self._by_letters.items() if word.startswith(letters)}
        return spelt_out.pop() if len(spelt_out) == 1 else None


def are_counters(names: list[str]) -> bool:
    """Whether the names only number the columns in order, as `V1,V2,V3` do."""
    if len({_DIGITS.sub("", name) for name in names}) > 1:
        return False
    numbers = [int(found[-1]) for name in names if (found := _DIGITS.findall(name))]
    return numbers in (list(range(len(names))), list(range(1, len(names) + 1)))


def _letters(text: str) -> str:
    return _PUNCTUATION.sub("", folded(text))


def _words_for(label: Label, classes: Sequence[Label]) -> set[str]:
    if not is_zero_one(classes):
        return {str(label)}
    return set(_WORDS_FOR_ONE if label == 1 else _WORDS_FOR_ZERO)


def _unambiguous(spellings: list[tuple[str, Label]]) -> dict[str, Label]:
    """Without the spellings that several classes share, as "C+" and "C-" do their letters."""
    counts = Counter(spelling for spelling, _ in spellings)
    return {spelling: label for spelling, label in spellings if spelling and counts[spelling] == 1}


def _stems(names: list[str]) -> Iterator[list[str]]:
    """The names as they are, then without what they all begin or end with."""
    ends = _shared_lengths([name[::-1] for name in names])
    for start, end in product(_shared_lengths(names), ends):
        yield [name[start : len(name) - end] for name in names]


def _shared_lengths(names: list[str]) -> list[int]:
    """Whole words first: the classes themselves may begin alike, as in `p_cat, p_cow`."""
    shared = commonprefix(names)  # noqa: RUF071
    at_words = [found.end() for found in _END_OF_WORD.finditer(shared[:200])]
    return list(dict.fromkeys([0, *at_words[:4], len(shared)]))
