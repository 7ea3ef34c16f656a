"""Conversion of labelling tools' JSON records to flat records with resolved labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from wekafs.corpus.options import ReadOptions

type Record = dict[str, Any]


class Converter(NamedTuple):
    """`convert` maps a record to one whose `label_keys` have labels, or None if unlabelled."""

    convert: Callable[[Record], Record]
    label_keys: tuple[str, ...] = ()
    note: str = ""


def select_converter(records: Iterable[Record], options: ReadOptions) -> Converter:
    """Return the converter for the tool that exported `records`, or else the identity."""
    iterator = iter(records)
    for record in iterator:
        if isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list):
            return _make_label_studio_converter([record, *iterator])
        if _has_categories(record):
            note = "Read spaCy's categories: those with a value above 0.5 apply."
            labelled = filter(_has_categories, chain([record], iterator))
            is_binary = len({name for other in labelled for name in other["cats"]}) == 1
            return Converter(partial(_convert_spacy, is_binary=is_binary), ("cats",), note)
        if _is_prodigy(record):
            return _make_prodigy_converter([record, *iterator], options)
    return Converter(lambda record: record)


def _has_categories(record: Record) -> bool:
    scores = record.get("cats")
    return (
        isinstance(scores, dict)
        and bool(scores)
        and all(isinstance(score, int | float | None) for score in scores.values())
    )


def _convert_spacy(record: Record, is_binary: bool) -> Record:
    if not _has_categories(record) or record.get("answer", "accept") != "accept":
        return record | {"cats": None}
    scores = record["cats"]
    labels = [name for name, score in scores.items() if (score or 0) > 0.5]
    is_negative = list(scores.values()) == [0]  # A binary task has one category.
    return record | {"cats": [f"not {min(scores)}"] if is_negative and is_binary else labels}


def _is_prodigy(record: Record) -> bool:
    has_label = "label" in record or isinstance(record.get("accept"), list)
    return has_label and record.get("answer") in ("accept", "reject", "ignore")


def _make_prodigy_converter(records: list[Record], options: ReadOptions) -> Converter:
    """A rejection is a negative example if the file asks about one label only."""
    key = "accept" if any(isinstance(record.get("accept"), list) for record in records) else "label"
    names = {str(record[key]) for record in records if record.get(key) is not None}
    negative = f"not {min(names)}" if key == "label" and len(names) == 1 else None
    if options.training_classes and negative not in options.training_classes:
        negative = None

    def convert_record(record: Record) -> Record:
        if (answer := record.get("answer")) == "accept":
            return record
        return record | {key: negative if answer == "reject" else None}

    if "answer" in options.label_columns:
        return Converter(_clear_ignored_answer, note="Read Prodigy's ignored rows as unlabelled.")
    answers = Counter(str(record.get("answer")) for record in records)
    rejected, ignored = f"{answers['reject']:,} rejected", f"{answers['ignore']:,} ignored"
    note = (
        f"Read Prodigy's answers: {rejected} rows are {negative!r}, and {ignored} are unlabelled."
        if negative
        else f"Read Prodigy's answers: {rejected} and {ignored} rows are unlabelled."
    )
    return Converter(convert_record, (key,), note)


def _clear_ignored_answer(record: Record) -> Record:
    return record | {"answer": None} if record.get("answer") == "ignore" else record


def _filter_objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _resolve_choices(task: Record) -> Record:
    """Return each control's most frequent choices in a Label Studio `task`, or None for a tie."""
    submitted = [
        item for item in _filter_objects(task.get("annotations")) if not item.get("was_cancelled")
    ]
    votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for annotation in [item for item in submitted if item.get("ground_truth")] or submitted:
        for result in _filter_objects(annotation.get("result")):
            match result.get("value"):
                case {"start": _}:  # The choices apply to a span, not to the document.
                    continue
                case {"choices": list(choices)}:
                    pass
                case {"taxonomy": list(paths)} if all(isinstance(path, list) for path in paths):
                    choices = [" > ".join(map(str, path)) for path in paths]
                case {"rating": rating}:
                    choices = [rating]
                case _:
                    continue
            votes[str(result.get("from_name", "label"))][tuple(sorted(map(str, choices)))] += 1
    labels: Record = {}
    for control, counts in votes.items():
        (majority, count), *runner_up = counts.most_common(2)
        labels[control] = None if runner_up and runner_up[0][1] == count else list(majority)
    return labels


def _make_label_studio_converter(tasks: list[Record]) -> Converter:
    controls = tuple({control: None for task in tasks for control in _resolve_choices(task)})

    def convert_task(task: Record) -> Record:
        return {"id": task.get("id"), "data": task.get("data"), **_resolve_choices(task)}

    note = (
        "Read Label Studio's annotations: the ground truth, or else the most frequent choice. "
        "Ties, cancelled annotations and predictions are not labels."
    )
    return Converter(convert_task, controls, note)
