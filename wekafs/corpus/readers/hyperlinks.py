"""The external hyperlinks of a worksheet, which are retained for writing to a workbook."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from zipfile import ZipFile

lazy from openpyxl.packaging.relationship import get_dependents, get_rels_path
lazy from openpyxl.utils.cell import range_boundaries
lazy from openpyxl.worksheet.hyperlink import Hyperlink
lazy from openpyxl.xml.functions import iterparse

from wekafs.corpus.readers.rows import Row


class LinkField(str):
    """The text of a cell, with the keyword arguments of openpyxl's ``Hyperlink`` as `link`."""

    link: dict[str, str | None]


class _LinkedRange(NamedTuple):
    """The inclusive 1-based bounds of a range of cells, and its `LinkField.link`."""

    left: int
    top: int
    right: int
    bottom: int
    link: dict[str, str | None]


def attach_hyperlinks(rows: Iterable[Row], archive: ZipFile, sheet_path: str) -> Iterator[Row]:
    """Set `link` on each field of `rows` that is a hyperlink in the sheet at `sheet_path`."""
    pending = sorted(_read_links(archive, sheet_path), key=lambda cells: -cells.top)
    active: list[_LinkedRange] = []
    for number, line, fields in rows:
        while pending and pending[-1].top <= number:
            active.append(pending.pop())
        active = [cells for cells in active if number <= cells.bottom]
        for cells in active:
            for index, field in enumerate(fields[cells.left - 1 : cells.right], cells.left - 1):
                linked: Any = LinkField(field) if type(field) is str else field
                linked.link, fields[index] = cells.link, linked
        yield number, line, fields


def _read_links(archive: ZipFile, sheet_path: str) -> Iterator[_LinkedRange]:
    """Parse the hyperlinks from the sheet's XML, since a streamed sheet does not provide them."""
    path = get_rels_path(sheet_path)
    relationships = get_dependents(archive, path) if path in archive.namelist() else ()
    targets = {item.Id: item.Target for item in relationships if item.Type.endswith("/hyperlink")}
    if not targets:
        return
    with archive.open(sheet_path) as stream:
        for _, element in iterparse(stream):
            if element.tag.endswith("}hyperlink"):
                link = Hyperlink.from_tree(element)
                if link.id in targets and all(bounds := range_boundaries(link.ref)):
                    details = {"location": link.location, "tooltip": link.tooltip}
                    left, top, right, bottom = bounds
                    yield _LinkedRange(
                        left, top, right, bottom, {"target": targets[link.id], **details}
                    )
            element.clear()
