"""What one request may use. Work is handed a budget, and asks it before it allocates."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from app.core.errors import LimitExceeded
from app.core.limits import Limits

T = TypeVar("T")


@dataclass(eq=False, slots=True)
class Resource:
    """Something that work takes an amount of. `resources.py` lists them."""

    unit: str
    limit: str | None = None  # the field of `Limits` that bounds the amount
    advice: str = ""  # what to do about an amount that is past the limit
    memory: Callable[[float], float] | None = None  # the most bytes that an amount takes
    adds_up: bool = False  # each reservation is kept, where otherwise the largest serves for all


class Budget:
    """This one only checks limits. The service's also shares memory among requests."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()

    def check(self, resource: Resource, amount: float) -> None:
        """Refuse an amount that is past its limit."""
        if resource.limit is None:
            return
        limit = getattr(self.limits, resource.limit)
        if amount > limit:
            raise LimitExceeded(
                f"{amount:,.0f} {resource.unit} is past the limit of {limit:,} "
                f"(SCORELINE_{resource.limit.upper()}). {resource.advice}"
            )

    def spend(self, resource: Resource, amount: float) -> None:
        """Check an amount, then reserve the memory that it takes."""
        self.check(resource, amount)
        if resource.memory:
            self.reserve(resource, int(resource.memory(amount)))

    def with_share_of_resampling(self, share: float) -> Self:
        """The same budget, for one of several parts that must stay within the limit together."""
        part = copy(self)
        work = round(self.limits.max_bootstrap_work * share)
        part.limits = replace(self.limits, max_bootstrap_work=work)
        return part

    def reserve(self, resource: Resource, n_bytes: int) -> None:
        """Hold memory for a resource. This is a checkpoint too, and may refuse the request."""

    def release(self, *resources: Resource) -> None:
        """What these took has been freed, so their memory can serve the steps that follow."""

    def release_all(self) -> None:
        """Between pieces of work that leave nothing to each other."""

    def allocate(self, n_bytes: int, make: Callable[[], T]) -> T:
        """Make an array, or an object of arrays, with memory reserved for as long as it lives."""
        holding = Holding(self)
        holding.add(n_bytes)
        return holding.tied_to(make())

    def reserved(self, resource: Resource) -> int:  # noqa: ARG002
        return 0

    def checkpoint(self) -> None:
        """Long work calls this between its steps, and must not have stored anything yet.

        It raises if the client has left, or if the work has to make way and begin again later.
        """

    def paced(self, steps: Iterable[T]) -> Iterator[T]:
        """The steps of a long loop, with a checkpoint before each."""
        for step in steps:
            self.checkpoint()
            yield step


class Holding:
    """Memory that stays reserved for as long as this object lives."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._resource = Resource("bytes", adds_up=True)

    def add(self, n_bytes: int) -> None:
        self._budget.reserve(self._resource, n_bytes)

    def tied_to(self, owner: T) -> T:
        weakref.finalize(owner, lambda _: None, self)
        return owner

    def __del__(self) -> None:
        self._budget.release(self._resource)
