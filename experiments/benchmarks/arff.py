"""arff_io and liac-arff, each between a file and a large sparse term matrix with its labels."""

from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import arff as liac_arff
import numpy as np
from scipy import sparse

import arff_io


class Table(NamedTuple):
    matrix: sparse.csr_array
    terms: list[str]
    labels: list[str]


def make_table(documents: int = 10_000, terms: int = 20_000) -> Table:
    """Draw documents of 150 words by Zipf's law. Their weights need all 17 digits."""
    random = np.random.default_rng(1)
    probabilities = 1 / np.arange(1, terms + 1)
    words = random.choice(
        random.permutation(terms), documents * 150, p=probabilities / probabilities.sum()
    )
    rows = np.repeat(np.arange(documents), 150)
    matrix = sparse.csr_array((np.ones(len(words)), (rows, words)), shape=(documents, terms))
    matrix.data *= random.random(matrix.nnz)
    labels = [f"topic{number}" for number in random.integers(20, size=documents)]
    return Table(matrix, [f"term{number}" for number in range(terms)], labels)


def write_with_arff_io(table: Table, path: Path) -> None:
    dataset = arff_io.Dataset.from_sparse(table.matrix, table.terms, labels=table.labels)
    arff_io.dump(dataset, path)


def read_with_arff_io(path: Path) -> Table:
    dataset = arff_io.load(path)
    terms = [attribute.name for attribute in dataset.attributes[:-1]]
    return Table(dataset.to_sparse(slice(-1)), terms, dataset.column(-1))


def write_with_liac(table: Table, path: Path) -> None:
    # Coordinates in plain lists: it writes them faster than NumPy's arrays or a dict per row.
    last = len(table.terms)
    entries = sparse.hstack([table.matrix, np.ones((len(table.labels), 1))], format="csr")
    values = entries.data.tolist()
    for end, label in zip(entries.indptr[1:].tolist(), table.labels, strict=True):
        values[end - 1] = label
    rows = entries.tocoo().row.tolist()
    data = SimpleNamespace(format="coo", row=rows, col=entries.indices.tolist(), data=values)
    attributes: list[tuple[str, object]] = [(term, "NUMERIC") for term in table.terms]
    attributes.insert(last, ("class", sorted(set(table.labels))))
    with path.open("w") as file:
        liac_arff.dump({"relation": "data", "attributes": attributes, "data": data}, file)


def read_with_liac(path: Path) -> Table:
    with path.open() as file:
        content = liac_arff.load(file, encode_nominal=True, return_type=liac_arff.COO)
    values, rows, columns = content["data"]
    *terms, (_, classes) = content["attributes"]
    entries = sparse.csr_array((values, (rows, columns)), shape=(rows[-1] + 1, len(terms) + 1))
    labels = [classes[int(code)] for code in entries[:, [-1]].toarray().ravel()]
    return Table(entries[:, :-1], [name for name, _ in terms], labels)


def get_comparable_fields(table: Table) -> tuple[object, ...]:
    """Return what must be equal in two readings of one file."""
    matrix = table.matrix
    return matrix.data, matrix.indices, matrix.indptr, table.terms, table.labels
