"""The exception for invalid input."""


class ArffError(ValueError):
    """A file is not valid ARFF, or data cannot be represented in ARFF.

    Attributes
    ----------
    reason : str
        The message, without the location.
    file : str or None
        The file's name, if the error is in a file.
    line : int or None
        The 1-based line number.

    Examples
    --------
    >>> print(ArffError("The row is too short.", "tides.arff", 7))
    tides.arff, line 7: The row is too short.
    """

    def __init__(self, reason: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(reason, file, line)
        self.reason, self.file, self.line = reason, file, line

    def __str__(self) -> str:
        if self.file is None:
            return self.reason
        location = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{location}: {self.reason}"


def abbreviate_repr(value: object) -> str:
    """Return ``repr(value)`` for an error message, truncated to 60 characters."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"
