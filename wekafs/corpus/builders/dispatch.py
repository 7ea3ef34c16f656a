"""The builder for each type of opened input."""

from wekafs.corpus.builders.arff import build_from_arff
from wekafs.corpus.builders.directory import build_from_files
from wekafs.corpus.builders.matrix import build_from_matrix
from wekafs.corpus.builders.table import build_from_table
from wekafs.corpus.documents import Corpus
from wekafs.corpus.inputs import OpenInput
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.documents import DocumentFiles
from wekafs.corpus.readers.matrices import MatrixSource
from wekafs.corpus.schema.arff import ArffSchema


def build_from_input(opened: OpenInput, name: str, options: ReadOptions) -> Corpus:
    """Read all documents of the result of `open_input`."""
    if isinstance(opened, DocumentFiles):
        return build_from_files(opened, name, options)
    if isinstance(opened, ArffSchema):
        return build_from_arff(opened, name)
    if isinstance(opened, MatrixSource):
        return build_from_matrix(opened, name)
    return build_from_table(opened, name, options)
