"""Formatting of counts and names for messages and output columns."""

from collections.abc import Sequence


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`: "1 row", "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(values: Sequence[object], max_count: int = 12) -> str:
    """Quote the first `max_count` values, each truncated to 40 characters."""
    texts = map(str, values[:max_count])
    quoted = [repr(text if len(text) <= 40 else text[:37] + "...") for text in texts]
    omitted_count = len(values) - len(quoted)
    return ", ".join(quoted) + (f" and {omitted_count:,} more" if omitted_count else "")


def deduplicate_names(names: Sequence[str], existing: Sequence[str], prefix: str) -> list[str]:
    """Prepend `prefix` to `names` until they differ from `existing` and each other, ignoring case.

    >>> deduplicate_names(["label", "note"], ["Label", "text"], "predicted_")
    ['predicted_label', 'note']
    """
    used_keys = {name.strip().casefold() for name in existing}
    unique_names = []
    for name in names:
        while name.strip().casefold() in used_keys:
            name = prefix + name
        unique_names.append(name)
        used_keys.add(name.strip().casefold())
    return unique_names
