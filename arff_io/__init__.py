r"""Read and write ARFF, Weka's file format, with the values that Weka reads.

This package is installed with wekafs but is independent of it. It needs NumPy, SciPy and msgspec,
no Java, and pandas only for DataFrames. `load` reads a file into a `Dataset`, and `dump` writes
one. A `Reader` streams a large file in batches.

Notes
-----
**Reading.** The values are those that Weka 3.9.7 reads, except in these cases.

================================================== ======================= ==============
The file has                                       Weka                    arff_io
================================================== ======================= ==============
A byte order mark                                  rejects it              reads the file
``'caf\u00e9'``                                    reads ``cafu00e9``      reads ``café``
Too many values, as from a space without quotes    drops the rest          rejects it
An apostrophe in a value with no quotes            splits it               rejects it
A backslash at the end of a line, inside quotes    joins the next line     rejects it
A sparse row that omits a string                   uses another row's text rejects it
A date with more text than its format              drops the rest          rejects it
================================================== ======================= ==============

As in Weka, an unclosed quote ends with its line, and a `Reader`'s ``notes`` report the first such
line. Repeated commas count as one, so an empty field is not a missing value: write ``?`` for that.
A value that a sparse row omits is 0, the first nominal value, or 1 January 1970.

**Limits.**

- A line has at most 134 million (2²⁷) characters. Relational attributes nest at most 20 deep, and
  are read-only.
- Date formats are the patterns of Java's SimpleDateFormat, in English, without the week fields Y,
  w, W and F. A zone is an offset, UTC, GMT, a US name such as PST or EDT, or CET, CEST, EET or
  EEST.
- The calendar is Gregorian, from the year 1 to 9999. Weka's is Julian before October 1582.
- Weka interprets a date without a time zone as local time. `Dataset.to_sparse` interprets it as
  UTC.
- Weka 3.6 has no attribute weights. They are written only if you set one.

Examples
--------
>>> import io
>>> import arff_io
>>> data = arff_io.Dataset.from_sparse([[0, 2], [1.5, 0]], ["oil", "rain"], labels=["a", "b"])
>>> file = io.StringIO()
>>> arff_io.dump(data, file)
>>> list(arff_io.load(io.StringIO(file.getvalue())).rows)
[[0.0, 2.0, 'a'], [1.5, 0.0, 'b']]
"""

from arff_io.attribute import Attribute
from arff_io.dataset import Dataset
from arff_io.errors import ArffError
from arff_io.reader import Reader, load
from arff_io.writer import dump

__all__ = ["ArffError", "Attribute", "Dataset", "Reader", "dump", "load"]
