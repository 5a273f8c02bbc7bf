"""pydantic's errors as refusals that name the field and the fix."""

from collections.abc import Collection

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.core.errors import InvalidFields, InvalidInput
from app.core.messages import nearest, quote

MOST_FAULTS = 10

# scikit-learn's other names for fields. By spelling alone, each is nearest to the wrong one.
_SYNONYMS = {
    "y_pred": "y_score",
    "y_proba": "y_score",
    "y_prob": "y_score",
    "pred_decision": "y_score",
    "y_score": "y_pred",
    "max_fpr": "max_false_positive_rate",
    "y1": "y_true",
    "y2": "y_pred",
    "labels": "labels_pred",
}
_OF_EVALUATE = ("group_by", "metrics", "require", "threshold")


def unknown_field(name: str, known: Collection[str]) -> InvalidInput:
    meant = _SYNONYMS.get(name, name)
    hint = nearest(meant if meant in known else name, known)
    if name in _OF_EVALUATE:
        hint = "This one may be for the family's evaluate route."
    return InvalidInput(f"Unknown field {quote(name)}. {hint}", name)


def explained(error: ValidationError) -> InvalidFields:
    """One fault for each place: pydantic reports each arm of a union apart."""
    details: dict[tuple[str | int, ...], str] = {}
    for each in error.errors(include_url=False, include_input=False)[:MOST_FAULTS]:
        fault = as_fault(each)
        if earlier := details.get(fault.path):
            wanted = fault.detail.removeprefix("Input should be ")
            details[fault.path] = f"{earlier[:-1]}, or {wanted}"
        else:
            details[fault.path] = fault.detail
    return InvalidFields([InvalidInput(detail, *path) for path, detail in details.items()])


def as_fault(error: ErrorDetails) -> InvalidInput:
    # After the field's name, pydantic's text steps name the arms of a union, not the request.
    places = (step for step in error["loc"][1:] if isinstance(step, int))
    path = [*error["loc"][:1], *places]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        return InvalidInput(cause.detail, *path, *cause.path)
    if error["type"] == "missing":
        return InvalidInput(f"{path[0]} is required. Add it to the request.", *path)
    return InvalidInput(f"{error['msg']}.", *path)
