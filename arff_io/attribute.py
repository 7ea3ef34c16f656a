"""The declaration of one column."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from arff_io.dates import DEFAULT_FORMAT, compile_date_format
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.tokens import check_weight

_TYPES = ("numeric", "nominal", "string", "date", "relational")


@dataclass(frozen=True, repr=False)
class Attribute:
    """One column of a data set.

    Parameters
    ----------
    name : str
        Any string.
    type : {"numeric", "nominal", "string", "date", "relational"}, default="numeric"
        ARFF's ``integer`` and ``real`` are "numeric", as in Weka.
    values : sequence of str, default=()
        A nominal attribute's values, in order. They are stored as a tuple.
    format : str, optional
        A date attribute's pattern, as for Java's SimpleDateFormat. The default is ISO 8601.
    attributes : sequence of Attribute, default=()
        A relational attribute's inner columns. They are stored as a tuple.
    weight : float, default=1.0
        The attribute's weight.

    Examples
    --------
    >>> Attribute("label", "nominal", ["calm", "storm"])
    Attribute('label', 'nominal', values=('calm', 'storm'))
    """

    name: str
    type: str = "numeric"
    values: Sequence[str] = ()
    _: KW_ONLY
    format: str | None = None
    attributes: Sequence[Attribute] = ()
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ArffError(
                f"An attribute's name must be a string, not {abbreviate_repr(self.name)}."
            )
        if self.type not in _TYPES:
            raise ArffError(
                f"{abbreviate_repr(self.type)} is not a type. Choose from {', '.join(_TYPES)}."
            )
        check_weight(self.weight)
        if self.type == "nominal":
            values = tuple(self.values)
            if isinstance(self.values, str) or not all(isinstance(value, str) for value in values):
                raise ArffError(
                    f"The values of {abbreviate_repr(self.name)} must be a list of strings."
                )
            object.__setattr__(self, "values", tuple(map(str, values)))
            check_distinct(self.values, f"In {abbreviate_repr(self.name)}, the value")
        elif len(self.values):
            raise ArffError(
                f"{abbreviate_repr(self.name)} has values, so its type must be nominal."
            )
        elif not isinstance(self.values, tuple):
            object.__setattr__(self, "values", ())
        if self.type == "date":
            object.__setattr__(
                self, "format", compile_date_format(self.format or DEFAULT_FORMAT).pattern
            )
        elif self.format is not None:
            raise ArffError(f"{abbreviate_repr(self.name)} has a format, so its type must be date.")
        if self.type == "relational":
            object.__setattr__(self, "attributes", check_attributes(self.attributes))
        elif self.attributes:
            raise ArffError(
                f"{abbreviate_repr(self.name)} has attributes, so its type must be relational."
            )
        elif not isinstance(self.attributes, tuple):
            object.__setattr__(self, "attributes", ())

    def __repr__(self) -> str:
        defaults = {"values": (), "format": None, "attributes": (), "weight": 1.0}
        keywords = [
            f"{name}={value!r}"
            for name, default in defaults.items()
            if (value := getattr(self, name)) != default
        ]
        return f"Attribute({', '.join([repr(self.name), repr(self.type), *keywords])})"


def check_attributes(attributes: Iterable[Attribute]) -> tuple[Attribute, ...]:
    """Return `attributes` as a tuple. Raise unless it is non-empty, with distinct names."""
    attributes = tuple(attributes)
    if not attributes or not all(isinstance(item, Attribute) for item in attributes):
        raise ArffError("The attributes must be a list of one or more Attribute objects.")
    check_distinct([attribute.name for attribute in attributes], "The attribute")
    return attributes


def check_distinct(names: Sequence[str], subject: str) -> None:
    """Raise `ArffError` if `names` has a duplicate. The message starts with `subject`."""
    if len(set(names)) < len(names):
        [(duplicate, _)] = Counter(names).most_common(1)
        raise ArffError(f"{subject} {abbreviate_repr(duplicate)} is declared more than once.")
