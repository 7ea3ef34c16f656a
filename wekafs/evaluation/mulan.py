"""Mulan's XML file, which lists the label attributes of a multi-label ARFF file."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list
from wekafs.weka.explorer import get_arff_suffix

#: The first bytes of the file, which identify it as an export's.
HEADER = b'<?xml version="1.0" encoding="utf-8"?>\n<!-- Made by wekafs. -->\n'
_INVALID_XML_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def get_xml_path(arff_path: Path) -> Path:
    """Return news.xml for news.arff or news.arff.gz."""
    return arff_path.with_name(f"{arff_path.name[: -len(get_arff_suffix(arff_path))]}.xml")


def serialize_labels(labels: Sequence[str]) -> bytes:
    """Return the content of the XML file."""
    if invalid := list(filter(_INVALID_XML_CHARACTER.search, labels)):
        raise WekafsError(
            f"XML does not allow the control characters in the label {format_list(invalid, 1)}."
        )
    root = ElementTree.Element("labels", xmlns="http://mulan.sourceforge.net/labels")
    root.extend([ElementTree.Element("label", name=label) for label in labels])
    ElementTree.indent(root)
    return HEADER + f"{ElementTree.tostring(root, 'unicode')}\n".encode()
