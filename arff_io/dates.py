"""Parse and format dates with Java's SimpleDateFormat patterns, as milliseconds since 1970."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from arff_io.errors import ArffError, abbreviate_repr

DEFAULT_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"

_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)
_PART = re.compile(r"(([A-Za-z])\2*)|('')|'((?:[^']|'')*+)'|([^A-Za-z']+)|'")
_NUMBER_LETTERS = "yMLdDHkKhmsSu"
_ZONE_LETTERS = "zZX"
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# Always English, so that parsing does not depend on the locale.
_NAMES = frozendict(M=_MONTHS.split(), E=_DAYS.split(), a=["AM", "PM"], G=["AD"])
# Hours east of UTC, for the names of RFC 822 and of continental Europe.
_ZONES = frozendict(Z=0, GMT=0, UTC=0, CET=1, CEST=2, EET=2, EEST=3)
_ZONES |= frozendict(EDT=-4, EST=-5, CDT=-5, CST=-6, MDT=-6, MST=-7, PDT=-7, PST=-8)
_OFFSET = "|".join([r"(?:GMT)?[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?", *_ZONES])
_HOURS = frozendict(H=range(24), k=range(1, 25), K=range(12), h=range(1, 13))

# A part of a pattern is literal text, or a (letter, width) field.
type _Part = str | tuple[str, int]


class DateFormat:
    """A compiled pattern. A time without a time zone is interpreted as UTC."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._parts = _split_pattern(pattern)
        self._fields = [part for part in self._parts if isinstance(part, tuple)]
        self.has_time_zone = any(letter in _ZONE_LETTERS for letter, _ in self._fields)
        pairs = pairwise([*self._parts, ""])
        expression = "".join(_make_regex(part, next_part) for part, next_part in pairs)
        self._regex = re.compile(expression, re.ASCII)

    def parse_date(self, text: str) -> float:
        """Return the milliseconds since 1970 that `text` represents."""
        match = self._regex.fullmatch(text.rstrip(" "))
        try:
            if match:
                return self._to_milliseconds(match.groups())
        except ValueError, OverflowError:
            pass
        raise ArffError(
            f"{abbreviate_repr(text)} is not a date of the form {abbreviate_repr(self.pattern)}."
        )

    def _to_milliseconds(self, groups: tuple[str, ...]) -> float:
        values: dict[str, int] = {}
        for (letter, width), text in zip(self._fields, groups, strict=True):
            if letter in _ZONE_LETTERS:
                values["Z"] = _parse_offset_minutes(text)
            elif not text.isdigit():
                abbreviations = [name[:3].lower() for name in _NAMES[letter]]
                values[letter] = 1 + abbreviations.index(text[:3].lower())
            elif letter == "y" and width <= 2 and len(text) == 2:
                values["yy"] = int(text)
            else:
                values[letter] = int(text)
        timestamp = _build_datetime(values) - timedelta(minutes=values.get("Z", 0))
        return float((timestamp - _EPOCH) // _MILLISECOND)

    def format_date(self, milliseconds: float) -> str:
        """Format `milliseconds` since 1970 with this pattern."""
        timestamp = _EPOCH + int(milliseconds) * _MILLISECOND
        fields = _extract_fields(timestamp)
        return "".join(
            part if isinstance(part, str) else _format_field(*part, fields) for part in self._parts
        )

    def to_datetime(self, milliseconds: float) -> datetime:
        """Return a datetime: in UTC if the pattern has a time zone, else naive."""
        timestamp = _EPOCH + int(milliseconds) * _MILLISECOND
        return timestamp.replace(tzinfo=UTC) if self.has_time_zone else timestamp

    def from_datetime(self, timestamp: datetime) -> float:
        """Return `timestamp` in milliseconds. Raise unless it round-trips through this pattern."""
        if (timestamp.tzinfo is not None) != self.has_time_zone:
            raise ArffError(
                f"Only one of {timestamp} and the format {abbreviate_repr(self.pattern)} "
                "has a time zone."
            )
        milliseconds, remainder = divmod(timestamp - self.to_datetime(0), _MILLISECOND)
        if remainder or self.parse_date(self.format_date(milliseconds)) != milliseconds:
            raise ArffError(
                f"The format {abbreviate_repr(self.pattern)} cannot represent {timestamp} exactly. "
                "Round the value or use a more precise format; ARFF's resolution is 1 millisecond."
            )
        return float(milliseconds)


@lru_cache(maxsize=256)
def compile_date_format(pattern: str) -> DateFormat:
    """Return the cached `DateFormat` of `pattern`."""
    return DateFormat(pattern)


def _split_pattern(pattern: str) -> list[_Part]:
    """Split `pattern` into literals and fields."""
    parts: list[_Part] = []
    for match in _PART.finditer(pattern):
        repeated, letter, apostrophe, quoted, unquoted = match.groups()
        if letter and letter in f"{_NUMBER_LETTERS}{_ZONE_LETTERS}EaG":
            parts.append((letter.replace("L", "M"), len(repeated)))
        elif literal := apostrophe or quoted or unquoted:
            parts.append(literal.replace("''", "'"))
        else:
            raise ArffError(
                f"{abbreviate_repr(match[0])} is not supported in the date format "
                f"{abbreviate_repr(pattern)}. Formats look like {DEFAULT_FORMAT}."
            )
    return parts


def _is_numeric_field(part: _Part) -> bool:
    if isinstance(part, str):
        return False
    letter, width = part
    return letter in _NUMBER_LETTERS and not (letter == "M" and width >= 3)


def _make_regex(part: _Part, next_part: _Part) -> str:
    if isinstance(part, str):
        return re.escape(part)
    letter, width = part
    if _is_numeric_field(part):
        # As in Java, the width is enforced only if another numeric field follows directly.
        return rf" *+(\d{{{width}}})" if _is_numeric_field(next_part) else r" *+(\d++)"
    if letter in _ZONE_LETTERS:
        return f" *+({_OFFSET})"
    return "((?i:{}))".format("|".join(f"{name}|{name[:3]}" for name in _NAMES[letter]))


def _parse_offset_minutes(text: str) -> int:
    if text in _ZONES:
        return 60 * _ZONES[text]
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if "-" in text else 1)


def _build_datetime(values: dict[str, int]) -> datetime:
    """Combine `values` by pattern letter. Raise ValueError if out of range or inconsistent."""
    hour = 12 * (values.get("a", 1) - 1)
    for letter in values.keys() & _HOURS.keys():
        if values[letter] not in _HOURS[letter]:
            raise ValueError(letter)
    if "H" in values or "k" in values:
        hour = values.get("H", values.get("k", 0)) % 24
    else:
        hour += values.get("K", values.get("h", 0)) % 12
    time_fields = (hour, values.get("m", 0), values.get("s", 0), values.get("S", 0) * 1000)

    def build_with_year(year: int) -> datetime:
        if "D" in values:
            return datetime(year, 1, 1, *time_fields) + timedelta(days=values["D"] - 1)
        return datetime(year, values.get("M", 1), values.get("d", 1), *time_fields)

    year = values.get("y", 1970)
    if "yy" in values:
        # Java puts a two-digit year in the century that began 80 years ago.
        now = datetime.now()
        year = now.year - 80 + (values["yy"] - now.year + 80) % 100
        if year == now.year - 80 and build_with_year(year).timetuple()[1:6] < now.timetuple()[1:6]:
            year += 100
    timestamp = build_with_year(year)
    fields = _extract_fields(timestamp)
    if any(fields.get(letter, value) != value for letter, value in values.items()):
        raise ValueError(timestamp)
    return timestamp


def _extract_fields(timestamp: datetime) -> dict[str, int]:
    return {
        "G": 1,
        "y": timestamp.year,
        "M": timestamp.month,
        "d": timestamp.day,
        "D": timestamp.timetuple().tm_yday,
        "E": timestamp.isoweekday(),
        "u": timestamp.isoweekday(),
        "a": 1 + timestamp.hour // 12,
        "H": timestamp.hour,
        "k": timestamp.hour or 24,
        "K": timestamp.hour % 12,
        "h": timestamp.hour % 12 or 12,
        "m": timestamp.minute,
        "s": timestamp.second,
        "S": timestamp.microsecond // 1000,
    }


def _format_field(letter: str, width: int, fields: dict[str, int]) -> str:
    if letter in _ZONE_LETTERS:
        return {"z": "UTC", "Z": "+0000", "X": "Z"}[letter]
    if not _is_numeric_field((letter, width)):
        name = _NAMES[letter][fields[letter] - 1]
        return name if width >= 4 else name[:3]
    value = fields[letter] % 100 if (letter, width) == ("y", 2) else fields[letter]
    return f"{value:0{width}}"
