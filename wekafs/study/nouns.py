"""The nouns for rows and columns in messages: a table of attributes has no documents or terms."""

from typing import NamedTuple, Protocol


class Nouns(NamedTuple):
    """Two singular nouns with regular plurals."""

    row: str
    column: str

    @property
    def heading(self) -> str:
        """The table heading for column counts."""
        return f"{self.column.title()}s"


class _Dataset(Protocol):
    is_table: bool


TEXT_NOUNS, TABLE_NOUNS = Nouns("document", "term"), Nouns("row", "attribute")


def get_nouns(*datasets: _Dataset) -> Nouns:
    return TABLE_NOUNS if all(dataset.is_table for dataset in datasets) else TEXT_NOUNS
