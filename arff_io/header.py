"""Parse and format the header, which ends with @data."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arff_io.attribute import Attribute
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.tokens import (
    WORD_CHARACTER,
    Symbol,
    Token,
    format_number,
    get_token_text,
    quote_text,
    split_weight,
    tokenize_line,
)

_MAX_NESTING_DEPTH = 20

# Fast path that skips the tokenizer: a term matrix has many thousands of these lines.
_PLAIN_NUMERIC = re.compile(rf"(?ai:@attribute) ({WORD_CHARACTER}++) (?ai:numeric|real|integer)\n")

type _Statements = Iterator[list[Token] | Attribute]


class Header(NamedTuple):
    relation: str
    attributes: tuple[Attribute, ...]
    comments: list[str]


def read_header(lines: Iterable[str]) -> Header:
    """Consume `lines` up to and including @data. An error refers to the last line consumed."""
    comments: list[str] = []
    statements = _iterate_statements(lines, comments)
    match next(statements, None):
        case None:
            raise ArffError("The file is empty: it has no @relation line.")
        case ["@relation", name]:
            relation = get_token_text(name)
        case ["@relation", *_]:
            raise ArffError("@relation takes one name. Put a name with spaces in quotes.")
        case _:
            raise ArffError("This is not ARFF, which begins with @relation. Comments begin with %.")
    return Header(relation, _read_attributes(statements, []), comments)


def _iterate_statements(lines: Iterable[str], comments: list[str]) -> _Statements:
    """Yield each line's tokens with the keyword lowercased, and append comments to `comments`."""
    for line in lines:
        if match := _PLAIN_NUMERIC.fullmatch(line):
            yield Attribute(match[1])
        elif tokens := tokenize_line(line, allow_adjacent=True):
            yield [get_token_text(tokens[0]).lower(), *tokens[1:]]
        elif "%" in line:
            comments.append(line.partition("%")[2].removeprefix(" ").rstrip("\r\n"))


def _read_attributes(statements: _Statements, parents: list[str]) -> tuple[Attribute, ...]:
    """Read declarations up to @data or, inside relational `parents`, up to the last one's @end."""
    if len(parents) > _MAX_NESTING_DEPTH:
        raise ArffError(f"Relational attributes are nested more than {_MAX_NESTING_DEPTH} deep.")
    terminator = f"@end {abbreviate_repr(parents[-1])}" if parents else "@data"
    attributes: dict[str, Attribute] = {}
    for statement in statements:
        match statement:
            case Attribute():
                attribute = statement
            case ["@attribute", name, _, *_]:
                attribute = _parse_declaration(
                    get_token_text(name), statement[2:], statements, parents
                )
            case ["@attribute", *_]:
                raise ArffError("@attribute takes a name and a type.")
            case ["@data"] if not parents:
                break
            case ["@end", name] if parents and get_token_text(name).lower() == parents[-1].lower():
                break
            case _:
                raise ArffError(
                    f"Expected @attribute or {terminator}, not {abbreviate_repr(statement[0])}."
                )
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise ArffError(
                f"The attribute {abbreviate_repr(attribute.name)} is declared more than once."
            )
    else:
        raise ArffError(f"The file ends before {terminator}.")
    if not attributes:
        raise ArffError(f"No attribute is declared before {terminator}.")
    return tuple(attributes.values())


def _parse_declaration(
    name: str, tokens: list[Token], statements: _Statements, parents: list[str]
) -> Attribute:
    tokens, weight = split_weight(tokens)
    if tokens[0] is Symbol.OPEN:
        if tokens.count(Symbol.CLOSE) != 1:
            raise ArffError(
                f"The values of {abbreviate_repr(name)} must end with }}, on the same line."
            )
        values = tokens[1 : tokens.index(Symbol.CLOSE)]  # Like Weka, ignore trailing tokens.
        return Attribute(name, "nominal", list(map(get_token_text, values)), weight=weight)
    type_name, *arguments = map(get_token_text, tokens)
    match type_name.lower():
        # Like Weka, ignore tokens after these types: older files have a range, such as [1,10].
        case "numeric" | "real" | "integer":
            return Attribute(name, weight=weight)
        case "string":
            return Attribute(name, "string", weight=weight)
        case "relational":
            children = _read_attributes(statements, [*parents, name])
            return Attribute(name, "relational", attributes=children, weight=weight)
        case "date" if len(arguments) > 1:
            raise ArffError("Put the whole date format in double quotes.")
        case "date":
            return Attribute(
                name, "date", format=arguments[0] if arguments else None, weight=weight
            )
    raise ArffError(
        f"{abbreviate_repr(type_name)} is not a type: numeric, string, date, relational or "
        "{a list}. Put a name with spaces in quotes."
    )


def format_header(header: Header) -> str:
    """Return the text of `header`, including the @data line."""
    if not isinstance(header.relation, str):
        raise ArffError(
            f"The relation's name must be a string, not {abbreviate_repr(header.relation)}."
        )
    comments = [header.comments] if isinstance(header.comments, str) else header.comments
    lines = [
        f"% {line}" if line else "%"
        for comment in comments
        for line in str(comment).splitlines() or [""]
    ]
    lines += [f"@relation {quote_text(header.relation)}", ""]
    lines += [
        f"@attribute {quote_text(attribute.name)} {_format_type(attribute)}"
        for attribute in header.attributes
    ]
    return "\n".join([*lines, "", "@data", ""])


def _format_type(attribute: Attribute) -> str:
    text = attribute.type
    if text == "nominal":
        text = "{" + ",".join(map(quote_text, attribute.values)) + "}"
    elif attribute.format:
        text = f"date {quote_text(attribute.format)}"
    elif text == "relational":
        raise ArffError(
            f"{abbreviate_repr(attribute.name)} is relational, and those are read-only."
        )
    if attribute.weight != 1:
        text += " {" + format_number(float(attribute.weight)) + "}"
    return text
