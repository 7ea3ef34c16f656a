"""Detection of joined labels, which would silently be treated as a single class."""

import re
from collections import Counter

from wekafs.corpus.documents import Corpus, flatten_labels
from wekafs.corpus.options import ReadOptions
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list

_SEPARATOR = re.compile(r"[,;|/+#\n]")
_LIST_LITERAL = re.compile(r"""[\[({]\s*(?:'[^']*'|"[^"]*"|\d+)\s*,\s*['"\d].*[\])}]""")


def reject_joined_labels(corpus: Corpus, options: ReadOptions) -> None:
    """Raise if a class consists of other classes, such as "a, b" if "a" and "b" also occur."""
    labels = [*flatten_labels(dict.fromkeys(corpus.labels)), *options.training_classes]
    parts_by_label = {
        label: {part.strip().strip("[]{}").lower() for part in _SEPARATOR.split(label)} - {""}
        for label in dict.fromkeys(labels)
    }
    atomic = {part for parts in parts_by_label.values() if len(parts) == 1 for part in parts}
    # Slashes also form paths, whose components recur without being labels.
    part_counts = Counter(
        part for label, parts in parts_by_label.items() if "/" not in label for part in parts
    )
    # One "sports news" next to "sports" and "news" is a class name. Three indicate a separator.
    space_joined = {
        label for label in labels if " " in label and {*label.lower().split()} <= atomic
    }
    for label, parts in parts_by_label.items():
        if label in options.training_classes:
            continue
        is_joined = len(parts) > 1 and (
            _LIST_LITERAL.fullmatch(label)
            or parts <= atomic
            or (all(part_counts[part] > 1 for part in parts) and "/" not in label)
            # Class names contain commas, but rarely semicolons or vertical bars.
            or (parts & atomic and re.search("[;|]", label))
        )
        if is_joined or (label in space_joined and len(space_joined) > 2):
            raise _make_joined_error(corpus, label, options.label_separator)


def _make_joined_error(corpus: Corpus, label: str, separator: str | None) -> WekafsError:
    index = next(i for i, entry in enumerate(corpus.labels) if label in flatten_labels([entry]))
    row_number = corpus.rows[index] if corpus.rows else index + 1
    candidate = min(_SEPARATOR.findall(label), key=";|\n,+/#".index, default=" ")
    candidate = candidate.replace("\n", "\\n")
    advice = (
        f"Put {separator!r} between all labels"
        if separator
        else f'Specify `label_separator="{candidate}"` to split it'
    )
    return WekafsError(
        f"The label {format_list([label])} in row {row_number:,} of {corpus.name} looks like "
        f"multiple labels. {advice}, or specify `exact_labels=True` if it is a single label."
    )
