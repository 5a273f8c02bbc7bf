"""Users' values and names inside messages: cut short, listed, or matched to a valid name."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_LONGEST_QUOTE = 40
_LONGEST_LISTING = 12
_LEAST_LIKENESS = 0.6


def quote(value: object) -> str:
    """Show a user's value in a message, cut short so that no error echoes a payload."""
    text = ascii(value) if isinstance(value, str) and not value.isprintable() else repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def clip(text: str, most_bytes: int) -> str:
    encoded = text.encode(errors="replace")
    return encoded[:most_bytes].decode(errors="ignore") + ("…" if len(encoded) > most_bytes else "")


def listing(values: Iterable[object]) -> str:
    items = list(values)
    shown = ", ".join(map(quote, items[:_LONGEST_LISTING]))
    hidden = len(items) - _LONGEST_LISTING
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that points to a valid name, or nothing if none is near."""
    found = _nearest_name(name, valid)
    return f"The nearest valid name is {found!r}." if found else ""


def nearest_path(path: str, valid: Collection[str]) -> str:
    """`nearest` for routes. Their paths begin alike, so the last step decides."""
    last_step = _nearest_name(path.rpartition("/")[2], {each.rpartition("/")[2] for each in valid})
    alike = [each for each in valid if each.endswith(f"/{last_step}")]
    closest = get_close_matches(path[:200], alike, n=1, cutoff=0)
    return f"The nearest one is {closest[0]}." if closest else ""


def _nearest_name(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` abbreviates, or else one that is spelt much like it."""
    asked = name[:100].lower()
    names = sorted(valid)
    if spelt_out := [each for each in names if asked in _abbreviations(each)]:
        return get_close_matches(asked, spelt_out, n=1, cutoff=0)[0]
    return next(iter(get_close_matches(asked, names, n=1, cutoff=_LEAST_LIKENESS)), None)


def _abbreviations(name: str) -> set[str]:
    words = name.removesuffix("_score").split("_")
    return {"".join(word[:1] for word in words), "_".join(words), *words[:2]}
