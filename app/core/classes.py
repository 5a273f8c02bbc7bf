"""A request's classes, and what follows from them: the positive class and the average."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.core.errors import InvalidInput, UnsuitedData
from app.core.messages import listing

Label = bool | int | str
Averaging = Literal["binary", "micro", "macro", "weighted", "samples"]


def is_zero_one(labels: Sequence[Label]) -> bool:
    """Whether 1, or true, is the positive class without being named."""
    return len(labels) <= 2 and (set(labels) <= {0, 1} or set(labels) <= {-1, 1})


@dataclass(frozen=True)
class Classes:
    """A class's code is its place in `labels`."""

    labels: list[Label]  # those that results show, then any others in the data or implied
    n_shown: int
    positive: int | None = None
    multilabel: bool = False
    unlisted: InvalidInput | None = None  # for metrics that need every class to be in `labels`
    macro_for_two: bool = False  # average two classes with no positive one, instead of asking
    has_unknown: bool = False  # a prediction may be no class, and then has the code after the last

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shown(self) -> list[Label]:
        return self.labels[: self.n_shown]

    @property
    def pos_label(self) -> Label | None:
        return None if self.positive is None else self.labels[self.positive]

    @property
    def undecided(self) -> bool:
        """Two classes, and nothing to say which one is of interest."""
        return len(self) == 2 and self.positive is None and not self.multilabel

    def require_positive(self, purpose: str) -> int:
        if self.multilabel:
            raise UnsuitedData(f"{purpose} needs one label per row, not a matrix.", "y_true")
        if self.positive is None:
            raise InvalidInput(
                f"{purpose} needs a positive class, which is never guessed. "
                f"Set pos_label to one of {listing(self.shown)}.",
                "pos_label",
            )
        return self.positive

    def averaging(self, asked: Averaging | Literal["auto", "none"]) -> Averaging:
        if asked == "auto":
            return "macro" if self.positive is None else "binary"
        if asked == "binary":
            self.require_positive("average 'binary'")
        if asked == "samples" and not self.multilabel:
            raise InvalidInput(
                "average 'samples' is for multi-label 0/1 matrices. Use 'macro' or 'micro'.",
                "average",
            )
        return "macro" if asked == "none" else asked
