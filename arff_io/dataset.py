"""An in-memory ARFF table."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from pandas import DataFrame
lazy from scipy.sparse import csr_array, hstack

from arff_io.attribute import Attribute, check_attributes
from arff_io.codec import ColumnCodec, build_code_matrix, to_float_array
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.frames import decode_frame, encode_frame
from arff_io.matrices import encode_matrix
from arff_io.tokens import check_weight


class Dataset:
    """The contents of an ARFF file. Zeros take no memory, however the file was written.

    Parameters
    ----------
    relation : str
        The data set's name.
    attributes : iterable of Attribute
        The columns.
    rows : iterable of sequences, default=()
        One value per attribute: a number, a str (nominal or string), a datetime, or None.
    weights : array-like of shape (n_rows,), optional
        The rows' weights; 1 by default.
    comments : str or iterable of str, default=()
        Comments for the top of the file.

    Attributes
    ----------
    relation, attributes, weights
        As passed to the constructor or read from the file.
    rows : sequence of lists
        Read-only. Each row is decoded on access. Missing values are None.
    comments : list of str
        The header's comments, without the percent sign.
    sparse : bool
        Whether the data came from sparse rows or a sparse matrix. The default of `dump` and
        `to_frame`.

    Notes
    -----
    Attribute types map to `rows` and to DataFrame columns as follows.

    - Numeric: floats. The column is sparse if the file is.
    - Nominal: strings, and a categorical column. A boolean column is written as ``{False,True}``.
    - String: strings.
    - Date: datetimes, in UTC if the format has a time zone, and otherwise naive.
    - Relational: a list of rows without their weights, and a column of dtype object.

    Examples
    --------
    >>> attributes = [Attribute("text", "string"), Attribute("label", "nominal", ["ham", "spam"])]
    >>> data = Dataset("mail", attributes, [["Win now", "spam"], ["Lunch?", None]])
    >>> data.rows[0], data.column("label")
    (['Win now', 'spam'], ['spam', None])
    """

    def __init__(
        self,
        relation: str,
        attributes: Iterable[Attribute],
        rows: Iterable[Sequence[Any]] = (),
        *,
        weights: ArrayLike | None = None,
        comments: str | Iterable[str] = (),
    ) -> None:
        codec = ColumnCodec(check_attributes(attributes))
        objects: list[Any] = []
        codes, indices, row_sizes = [], [], []
        for row_index, row in enumerate(rows):
            try:
                if isinstance(row, str | dict) or len(row) != codec.column_count:
                    raise ArffError(
                        f"Expected a list of {codec.column_count} values: {abbreviate_repr(row)}."
                    )
                row_codes = [codec.encode_value(i, value, objects) for i, value in enumerate(row)]
            except ArffError as error:
                raise ArffError(f"Row {row_index}: {error}") from None
            nonzero_columns = [i for i, code in enumerate(row_codes) if code]
            codes += [row_codes[i] for i in nonzero_columns]
            indices += nonzero_columns
            row_sizes.append(len(nonzero_columns))
        matrix = build_code_matrix(codes, indices, row_sizes, codec.column_count)
        self._set_state(relation, codec, matrix, objects, weights, comments, sparse=False)

    def _set_state(
        self,
        relation: str,
        codec: ColumnCodec,
        codes: csr_array,
        objects: list[Any],
        weights: ArrayLike | None,
        comments: str | Iterable[str],
        sparse: bool,
    ) -> Dataset:
        self._codec, self._codes, self._objects = codec, codes, objects
        self.relation, self.sparse = relation, sparse
        self.comments = [comments] if isinstance(comments, str) else list(comments)
        self.weights = check_weights(np.ones(len(self)) if weights is None else weights, len(self))
        return self

    @classmethod
    def _from_codes(cls, *parts: Any, sparse: bool) -> Dataset:
        return cls.__new__(cls)._set_state(*parts, sparse=sparse)  # type: ignore[misc]

    @classmethod
    def from_sparse(
        cls,
        matrix: Any,
        names: Iterable[str | Attribute] | None = None,
        *,
        labels: Iterable[Any] | None = None,
        classes: Iterable[Any] | None = None,
        label_name: str | None = None,
        relation: str = "data",
        weights: ArrayLike | None = None,
        comments: str | Iterable[str] = (),
    ) -> Dataset:
        """Create numeric attributes from `matrix`, and a final nominal attribute from `labels`.

        Parameters
        ----------
        matrix : sparse matrix or array-like of shape (n_rows, n_columns)
            NaN is a missing value. The matrix is copied, and never densified.
        names : iterable of str or Attribute, optional
            The columns' names; x0, x1, ... by default. A nominal or date `Attribute` declares a
            column of the codes that `to_sparse` returns.
        labels : iterable of length n_rows, optional
            Each row's class, written as a nominal value. None or NaN is a missing label.
        classes : iterable, optional
            The classes to declare, in order; the sorted labels by default. Pass the same ones
            for a training and a test file.
        label_name : str, optional
            By default "class", with underscores added until no column has that name.
        relation, weights, comments
            As for `Dataset`.

        Examples
        --------
        >>> data = Dataset.from_sparse([[0, 2], [1, 0]], ["class", "oil"], labels=["b", "a"])
        >>> data.attributes[-1]
        Attribute('class_', 'nominal', values=('a', 'b'))
        """
        codec, codes = encode_matrix(matrix, names, labels, classes, label_name)
        return cls._from_codes(relation, codec, codes, [], weights, comments, sparse=True)

    def append_columns(self, other: Dataset) -> Dataset:
        """Return a data set with the columns of `other` appended. The row counts must match."""
        if len(other) != len(self):
            raise ArffError(f"The data sets have {len(self)} and {len(other)} rows.")
        codec = ColumnCodec(check_attributes((*self.attributes, *other.attributes)))
        codes = hstack([self._codes, other._codes], format="csr")
        # The code of a string is an index into `_objects`, so those from `other` need an offset.
        other_columns = codes.indices - self._codec.column_count
        needs_offset = np.isin(other_columns, other._codec.object_columns)
        codes.data[needs_offset & (codes.data != 0)] += len(self._objects)
        parts = (codes, self._objects + other._objects, self.weights, self.comments)
        return self._from_codes(self.relation, codec, *parts, sparse=self.sparse)

    @classmethod
    def from_frame(
        cls,
        frame: DataFrame,
        *,
        relation: str = "data",
        weights: ArrayLike | None = None,
        comments: str | Iterable[str] = (),
    ) -> Dataset:
        """Create a data set from the columns of `frame`. The index is ignored.

        Numbers become numeric attributes, categoricals and booleans nominal attributes, datetimes
        date attributes, and text string attributes. Sparse columns stay sparse.

        Parameters
        ----------
        frame : DataFrame
            The table.
        relation, weights, comments
            As for `Dataset`.

        Examples
        --------
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"text": ["Win now"], "label": pd.Categorical(["spam"])})
        >>> [attribute.type for attribute in Dataset.from_frame(frame).attributes]
        ['string', 'nominal']
        """
        codec, codes, objects, sparse = encode_frame(frame)
        return cls._from_codes(relation, codec, codes, objects, weights, comments, sparse=sparse)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self._codec.attributes

    @property
    def rows(self) -> RowView:
        return RowView(self._codec, self._codes, self._objects)

    def __len__(self) -> int:
        return self._codes.shape[0]

    def __repr__(self) -> str:
        return f"<Dataset {self.relation!r}: {len(self)} rows, {len(self.attributes)} attributes>"

    def column(self, key: int | str) -> list[Any]:
        """Return the Python values of the attribute whose name or index is `key`.

        Examples
        --------
        >>> Dataset.from_sparse([[0], [3]], labels=["b", "a"]).column(-1)
        ['b', 'a']
        """
        [index] = self._resolve_columns([key])
        codes = self._codes[:, [index]].toarray().ravel().tolist()
        return [self._codec.decode_value(index, code, self._objects) for code in codes]

    def to_sparse(self, columns: slice | Iterable[int | str] | None = None) -> csr_array:
        """Return Weka's internal numeric representation, as a new sparse matrix.

        A nominal value is its index among the declared values, a date its milliseconds since
        1970, and a missing value NaN. String and relational attributes must be excluded.

        Parameters
        ----------
        columns : slice or iterable of names or indices, optional
            The attributes to include; all by default. `slice(-1)` excludes a label at the end.

        Examples
        --------
        >>> Dataset.from_sparse([[0, 2], [1, 0]], labels=["b", "a"]).to_sparse(slice(-1)).toarray()
        array([[0., 2.],
               [1., 0.]])
        """
        indices = self._resolve_columns(slice(None) if columns is None else columns)
        for index in set(self._codec.object_columns).intersection(indices):
            attribute = self.attributes[index]
            raise ArffError(
                f"{abbreviate_repr(attribute.name)} is a {attribute.type} attribute, which a "
                "matrix cannot store. Select the others with `columns`, or use to_frame()."
            )
        matrix = self._codes[:, indices]
        matrix.sort_indices()
        return matrix

    def to_frame(self, *, sparse: bool | None = None) -> DataFrame:
        """Return a DataFrame, with nominal attributes as categoricals. Weights are not included.

        Parameters
        ----------
        sparse : bool, optional
            Whether numeric attributes become sparse columns; `self.sparse` by default.

        Examples
        --------
        >>> Dataset.from_sparse([[0, 2]], ["oil", "rain"], labels=["b"]).to_frame(sparse=False)
           oil  rain class
        0  0.0   2.0     b
        """
        sparse = self.sparse if sparse is None else sparse
        return decode_frame(self._codec, self._codes, self._objects, sparse)

    def _resolve_columns(self, keys: slice | Iterable[int | str]) -> list[int]:
        all_indices = range(len(self.attributes))
        if isinstance(keys, slice):
            return list(all_indices[keys])
        index_by_name = {attribute.name: i for i, attribute in enumerate(self.attributes)}
        indices = []
        for key in [keys] if isinstance(keys, str) else keys:
            try:
                indices.append(
                    index_by_name[key] if isinstance(key, str) else all_indices[operator.index(key)]
                )
            except LookupError:
                raise ArffError(
                    f"There is no attribute {abbreviate_repr(key)} "
                    f"among the {len(all_indices)} declared."
                ) from None
        return indices


class RowView(Sequence[list[Any]]):
    """A data set's rows as lists of Python values, decoded on access."""

    def __init__(self, codec: ColumnCodec, codes: csr_array, objects: list[Any]) -> None:
        self._codec, self._codes, self._objects = codec, codes, objects
        self._non_numeric_columns = np.flatnonzero(~codec.is_numeric).tolist()

    def __len__(self) -> int:
        return self._codes.shape[0]

    def __getitem__(self, key: Any) -> Any:
        indices = range(len(self))[key]
        if isinstance(indices, range):
            return list(map(self._decode_row, indices))
        return self._decode_row(indices)

    def __iter__(self) -> Iterator[list[Any]]:
        return map(self._decode_row, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other, strict=True))

    def __repr__(self) -> str:
        return f"[{', '.join([*map(repr, self[:10]), *['...'] * (len(self) > 10)])}]"

    def _decode_row(self, index: int) -> list[Any]:
        span = slice(*self._codes.indptr[index : index + 2].tolist())
        row: list[Any] = [0.0] * self._codec.column_count
        entries = self._codes.indices[span].tolist(), self._codes.data[span].tolist()
        for column, code in zip(*entries, strict=True):
            row[column] = code if code == code else None
        for column in self._non_numeric_columns:
            if row[column] is not None:
                row[column] = self._codec.decode_value(column, row[column], self._objects)
        return row


def check_weights(weights: ArrayLike, row_count: int) -> np.ndarray:
    """Return `weights` as finite floats of shape (row_count,), or raise `ArffError`."""
    array = to_float_array(np.asarray(weights))
    if array.shape != (row_count,):
        raise ArffError(f"There are {row_count} rows, but `weights` has shape {array.shape}.")
    check_weight(np.abs(array).max(initial=0))
    return array
