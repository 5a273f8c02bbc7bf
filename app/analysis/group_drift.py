"""Each group's features against those of one group, the reference."""

import numpy as np

from app.analysis.answers import Answer, with_sample_notes
from app.analysis.drift import FEW_ROWS, ColumnDrift, DriftTest
from app.analysis.feature_notes import about_spoilt_numbers
from app.core.arrays import Ints
from app.core.dataset import Dataset
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.resources import DRIFT_ROWS
from app.core.results import note
from app.prepare.groups import Groups, Key, as_key
from app.prepare.sample import Sample
from app.prepare.values import Value

_SMALL_GROUPS = note(
    "few_rows", f"Some groups have under {FEW_ROWS} rows, where only a large change can show."
)


class GroupDrift(ColumnDrift):
    key: Key


class Drift(Answer):
    columns: list[GroupDrift]
    n_reference: int


def drift_by_group(sample: Sample, reference: Value, min_effect: float) -> Drift:
    groups = sample.groups
    assert groups
    budget = sample.datasets[Dataset].budget
    budget.spend(DRIFT_ROWS, (len(groups.keys) - 1) * len(sample.features))
    keys = list(groups.keys)
    members = _members(groups)
    place = _place_of(reference, keys)
    before = members.pop(place)
    del keys[place]

    test = DriftTest(len(sample.features), min_effect, budget)
    profiles = {name: test.profile(each.take(before)) for name, each in sample.features.items()}
    columns: list[GroupDrift] = [
        {"key": key, **test.drift(name, profiles[name], column.take(index))}
        for key, index in zip(keys, members, strict=True)
        for name, column in sample.features.items()
    ]
    answer: Drift = {
        "columns": columns,
        "n_samples": sample.n_samples,
        "n_reference": len(before),
        "notes": [_SMALL_GROUPS] if groups.grouping.rows.sizes.min() < FEW_ROWS else [],
    }
    answer["notes"] += about_spoilt_numbers(sample.features)
    return with_sample_notes(answer, sample)


def _members(groups: Groups) -> list[Ints]:
    rows = groups.grouping.rows
    order = np.arange(len(rows)) if groups.grouping.order is None else groups.grouping.order
    return [order[each] for each in rows.slices]


def _place_of(reference: Value, keys: list[Key]) -> int:
    values = [value for key in keys for value in key.values()]
    found = [each for each in (reference, as_key(reference)) if each and each in values]
    if not found:
        detail = f"No row has the key {quote(reference)}. Name one of {listing(values)}."
        raise InvalidInput(detail, "reference")
    if len(values) == 1:
        detail = "Every row is in the reference. Add the rows to compare with it."
        raise InvalidInput(detail, "group_by")
    return values.index(str(found[0]))
