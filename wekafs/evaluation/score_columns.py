"""Find the numeric columns of a score table that are no method's scores: sizes and deviations."""

import re
from statistics import median

from wekafs.errors import WekafsError

_SIZE_PATTERN = re.compile(
    r"(?:(?:n|no|nr|num|number|of|total|data ?set|train|training|test|testing) ?)*"
    r"(?:(?:instance|inst|sample|example|row|record|case|document|doc|size|feature|feat|attribute"
    r"|attr|dimension|dim|term|word|vocab|vocabulary|class|classe|label|categorie|year)s?)?"
    r"(?: (?:count|size))?"
)
_DEVIATION_WORDS = frozenset(
    "± std stdev stddev sd dev deviation stderr se sem var variance ci ci95".split()  # noqa: SIM905
)
_STATISTIC_WORDS = _DEVIATION_WORDS | {"mean", "avg", "average", "standard"}
_INTEGER_PATTERN = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+|\d+")
_NUMBER_PATTERN = re.compile(r"\d*[.,]?\d+(?:[eE][-+]?\d+)?")


def find_auxiliary_columns(names: list[str], columns: list[list[str]]) -> list[str]:
    """Return, for each column of non-empty fields, why it contains no scores, or else "".

    Both the name and the values must agree, since "svm_std" could also be a method. A column of
    integers that exceed the scale of the others raises `WekafsError` if its name is inconclusive.

    Examples
    --------
    >>> find_auxiliary_columns(["rows", "svm", "svm_std"], [["150"], ["0.95"], ["0.02"]])
    ['describes the data sets', '', 'contains deviations']
    """
    words = [_split_words(name) for name in names]
    values = [_parse_magnitudes(column) for column in columns]
    is_integer = [all(map(_INTEGER_PATTERN.fullmatch, column)) for column in columns]
    medians = list(map(median, values))
    stems = [[word for word in name if word not in _STATISTIC_WORDS] for name in words]
    reasons = []
    for index, stem in enumerate(stems):
        # "svm_std" belongs to "svm" or "svm_mean", and a bare "std" to the preceding column.
        is_bare = not "".join(stem).strip("0123456789")
        partners = [index - 1] if is_bare else [i for i, s in enumerate(stems) if s == stem]
        is_small = any(2 * medians[index] < medians[partner] for partner in partners)
        if is_integer[index] and _SIZE_PATTERN.fullmatch(" ".join(words[index])):
            reasons.append("describes the data sets")
        elif is_small and _DEVIATION_WORDS.intersection(words[index]):
            reasons.append("contains deviations")
        else:
            reasons.append("")
    selected = [index for index, reason in enumerate(reasons) if not reason]
    maxima = [max(values[index]) for index in selected if not is_integer[index]]
    if maxima and max(maxima) <= 100:
        scale = 1 if max(maxima) <= 1 else 100
        for index in selected:
            if is_integer[index] and max(values[index]) > scale:
                raise WekafsError(
                    f"The column {names[index]!r} has integers above {scale}, and the scores do "
                    "not. Delete it if it describes the data sets. If it is a method's scores, "
                    "write one of them with a decimal point."
                )
    return reasons


def _split_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\+/?-", "±", name))
    return re.findall(r"[^\W_]+|±", spaced.casefold())


def _parse_magnitudes(fields: list[str]) -> list[float]:
    """Return the absolute value of each field's first number, or [0] if there is none."""
    matches = filter(None, map(_NUMBER_PATTERN.search, fields))
    return [float(match[0].replace(",", ".")) for match in matches] or [0.0]
