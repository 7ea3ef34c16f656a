"""Write an audit as CSV or as a workbook."""

from typing import Any

from wekafs.corpus.documents import format_labels
from wekafs.corpus.labels.predicted import EMPTY_LABEL_LIST
from wekafs.corpus.readers.rows import parse_field
from wekafs.evaluation.audit import Audit
from wekafs.evaluation.prediction_batch import join_terms
from wekafs.utils.atomic_output import PathLike, check_output
from wekafs.utils.spreadsheets import get_table_writer, write_sheets, write_xlsx


def write_audit(audit: Audit, out: PathLike) -> None:
    """Write the suspected label errors as .csv, or all findings as the sheets of an .xlsx file.

    Parameters
    ----------
    audit : Audit
        The result of `audit_corpus`.
    out : str or path
        It is written atomically, and never overwrites the corpus.
    """
    write_table = get_table_writer(out)
    check_output(out, audit.inputs)
    suspects = audit.build_table(
        ["suggested", "chance", "words"],
        [
            (
                suspect,
                [
                    format_labels(suspect.suggested) or EMPTY_LABEL_LIST,
                    suspect.chance,
                    join_terms(suspect.words),
                ],
            )
            for suspect in audit.suspects
        ],
    )
    if write_table is not write_xlsx:
        return write_table(out, *suspects)
    clusters = enumerate(audit.conflicts, 1)
    conflicts = audit.build_table(
        ["set"], [(entry, [number]) for number, cluster in clusters for entry in cluster]
    )
    corpus = audit.dataset.corpus
    for row in [*suspects[1], *conflicts[1]]:
        for column in corpus.value_columns:
            index = column - len(corpus.display_columns)
            row[index] = parse_field(row[index])
    confusable_pairs = [
        [*pair.labels, pair.documents, pair.confused, round(pair.roc_area, 4)]
        for pair in audit.blurred
    ]
    leakage_terms = [
        [term.spelling, term.label, round(term.in_class, 4), round(term.elsewhere, 4)]
        for term in audit.giveaways
    ]
    pair_header = ["class", "other class", "documents", "confused", "roc_area"]
    sheets: dict[str, Any] = {
        "Suspects": suspects,
        "Conflicts": conflicts,
        "Blurred classes": (pair_header, confusable_pairs),
        "Giveaways": (["term", "class", "in_class", "elsewhere"], leakage_terms),
    }
    return write_sheets(out, sheets)
