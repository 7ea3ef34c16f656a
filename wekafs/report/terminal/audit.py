"""The terminal output of ``audit``."""

from collections.abc import Sized
from typing import Any

from rich.console import Console

from wekafs.evaluation.audit import Audit, Entry
from wekafs.evaluation.prediction_batch import join_terms
from wekafs.report.formatting import format_label, make_excerpt
from wekafs.report.terminal.console import make_table, print_line

_MAX_SUSPECTS, _MAX_FINDINGS, _MAX_CLUSTER_ROWS = 10, 5, 4
_MAX_WORDS, _EXCERPT_LENGTH = 3, 72


def show_audit(console: Console, audit: Audit, top: int | None = None) -> None:
    """Print the first findings of each type. `top` is the number of suspected label errors."""
    dataset = audit.dataset
    print_line(console, f"{dataset.name}: {dataset.size_summary}", style="bold")
    unit = "label sets exactly" if dataset.targets.is_multilabel else "labels"
    agreement = f"{audit.method} agrees with {audit.accuracy:.1%} of the {unit}"
    print_line(console, f"On held-out documents, in {audit.folds} folds, {agreement}.")

    def start_section(title: str, findings: Sized, max_count: int = _MAX_FINDINGS) -> bool:
        count = f"{len(findings):,}" if findings else "none"
        truncation = f", of which the first {max_count}" * (len(findings) > max_count)
        console.print(f"\n{title}: {count}{truncation}", style="bold")
        return bool(findings)

    def get_excerpt(entry: Entry) -> str:
        return make_excerpt(dataset.texts[entry.index], _EXCERPT_LENGTH) if dataset.texts else ""

    max_suspects = top or _MAX_SUSPECTS
    if start_section("Suspected label errors, most likely first", audit.suspects, max_suspects):
        for suspect in audit.suspects[:max_suspects]:
            change = _describe_change(suspect.label, suspect.suggested)
            line = f"Row {suspect.row}: {change} ({min(max(suspect.chance, 0.01), 0.99):.0%})"
            words = f"  [{join_terms(suspect.words[:_MAX_WORDS])}]" if suspect.words else ""
            print_line(console, line + words, soft_wrap=True)
            if excerpt := get_excerpt(suspect):
                print_line(console, f"    {excerpt}", style="dim", soft_wrap=True)
        console.print("In brackets: the probability of a label error, and words for the change.")
    if start_section("Sets of near-duplicates with conflicting labels", audit.conflicts):
        rows: list[list[object]] = [
            ["" if index else number, entry.row, format_label(entry.label), get_excerpt(entry)]
            for number, cluster in enumerate(audit.conflicts[:_MAX_FINDINGS], 1)
            for index, entry in enumerate(_select_first_per_label(cluster))
        ]
        console.print(make_table(["Set", "Row", "Label", "Text"], rows, text_columns=(2, 3)))
    if start_section("Confusable class pairs", audit.blurred):
        rows = [
            [*pair.labels, f"{pair.confused:,} of {pair.documents:,}", f"{pair.roc_area:.2f}"]
            for pair in audit.blurred[:_MAX_FINDINGS]
        ]
        headers = ["Class", "Other", "Confused", "ROC AUC"]
        console.print(make_table(headers, rows, text_columns=(0, 1)))
        console.print("Random guessing has a ROC AUC of 0.5. Merge or redefine such classes.")
    if start_section("Terms that leak the label", audit.giveaways):
        rows = [
            [term.spelling, term.label, f"{term.in_class:.1%}", f"{term.elsewhere:.1%}"]
            for term in audit.giveaways[:_MAX_FINDINGS]
        ]
        headers = ["Term", "Class", "In class", "Elsewhere"]
        console.print(make_table(headers, rows, text_columns=(0, 1)))
        console.print("If new documents will lack such a term, remove it from the texts.")


def _describe_change(label: Any, suggested: Any) -> str:
    """Describe the suggested change. For lists of labels, name only those that differ.

    >>> _describe_change(["mail", "text"], ["sound", "text"])
    'may need sound, and may not need mail'
    """
    if not isinstance(label, list | tuple):
        return f"{format_label(label)}, but predicted as {format_label(suggested)}"
    changes = {"may need": {*suggested} - {*label}, "may not need": {*label} - {*suggested}}
    return ", and ".join(
        f"{verb} {format_label(sorted(labels))}" for verb, labels in changes.items() if labels
    )


def _select_first_per_label(cluster: list[Entry]) -> list[Entry]:
    entry_by_label = {format_label(entry.label): entry for entry in reversed(cluster)}
    return sorted(entry_by_label.values(), key=lambda entry: entry.row)[:_MAX_CLUSTER_ROWS]
