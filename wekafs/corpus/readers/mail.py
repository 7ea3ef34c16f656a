"""Text extraction from emails and mbox files."""

import re
from collections.abc import Iterator
from typing import IO, Any
lazy from email import message_from_bytes, policy
lazy from email.errors import MessageError

from wekafs.corpus import limits
from wekafs.corpus.readers.files import decode_text
from wekafs.corpus.readers.web_pages import extract_html_text
from wekafs.errors import WekafsError

_FROM_LINE = re.compile(rb"From \S+(?=[^\r]{0,200}\d:\d\d|\s*$)[^\r]*\r?\n?")
# Apple Mail stores the message's length, the message, and then a property list.
_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_ENCODED_WORD_CHARSET = re.compile(r"(?<==\?)[\w-]+(?=\?[bBqQ]\?)")
# Senders declare a charset and use a superset of it, which is what clients decode.
_CHARSET_SUPERSETS = {
    **dict.fromkeys(("iso-8859-1", "iso8859-1", "latin1"), "cp1252"),
    **dict.fromkeys(("gb2312", "gb_2312-80", "gbk", "x-gbk"), "gb18030"),
    **dict.fromkeys(("euc-kr", "ks_c_5601-1987", "windows-949"), "cp949"),
    **dict.fromkeys(("shift_jis", "shift-jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("tis-620", "iso-8859-11", "windows-874"), "cp874"),
    "big5": "cp950",
    "iso-8859-8-i": "iso-8859-8",
    "iso-8859-9": "cp1254",
}


def split_mailbox(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Yield the messages of an mbox `stream`. The `mailbox` module cannot read archive members."""
    message: bytearray | None = None
    while line := stream.readline(limits.MAX_DOCUMENT_SIZE + 1):
        if _FROM_LINE.fullmatch(line):
            if message is not None:
                yield bytes(message)
            message = bytearray()
        elif message is not None:
            message += line.removeprefix(b">") if line.startswith(b">From ") else line
            limits.check_document_size(len(message), f"A message in {name}")
        elif line.strip():
            raise WekafsError(
                f"{name} is not a mailbox: each email must start with a 'From ' line."
            )
    if message is not None:
        yield bytes(message)


def extract_email_text(content: bytes, name: str, encoding: str) -> str:
    """Return the subject and the body. The other headers would leak the label."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    if match := _EMLX_LENGTH.match(content):
        content = content[match.end() : match.end() + int(match[1])]
    try:
        text = _extract_message(message_from_bytes(content, policy=policy.default), name, encoding)
    except (MessageError, AttributeError, IndexError, RecursionError, TypeError) as error:
        raise WekafsError(f"Cannot read {name}: it contains a malformed email.") from error
    return text.encode(errors="replace").decode()


def _extract_message(message: Any, name: str, encoding: str) -> str:
    raw_subject = next(
        (value for key, value in message.raw_items() if key.lower() == "subject"), ""
    )
    raw_subject = _ENCODED_WORD_CHARSET.sub(lambda match: _resolve_charset(match[0]), raw_subject)
    subject = policy.default.header_fetch_parse("subject", raw_subject)
    return f"{subject}\n{_extract_part(message, name, encoding)}".strip()


def _extract_part(part: Any, name: str, encoding: str) -> str:
    """Return the text that a client displays for `part`, including forwarded messages."""
    if part.get_content_type() in ("message/rfc822", "message/global") and part.is_multipart():
        return "\n".join(_extract_message(item, name, encoding) for item in part.get_payload())
    is_container = part.get_content_maintype() == "multipart"
    if not part.is_multipart():
        # A message may declare a multipart type and have no parts.
        is_text = is_container or part.get_content_type() in ("text/plain", "text/html")
        return _decode_body(part, name, encoding) if is_text and not part.is_attachment() else ""
    children = part.get_payload() if is_container else []
    is_alternative = part.get_content_subtype() == "alternative"
    if is_alternative:
        children = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
    texts = filter(str.strip, (_extract_part(child, name, encoding) for child in children))
    return next(texts, "") if is_alternative else "\n".join(texts)


def _resolve_charset(charset: str) -> str:
    return _CHARSET_SUPERSETS.get(charset.lower(), charset)


def _decode_body(body: Any, name: str, encoding: str) -> str:
    content = body.get_payload(decode=True) or b""
    charset = _resolve_charset(body.get_content_charset("us-ascii"))
    try:
        # The declared charset applies, except us-ascii, which clients declare by default.
        text = None if charset == "us-ascii" else content.decode(charset, "replace")
    except LookupError, ValueError:
        text = None
    text = decode_text(content, name, encoding) if text is None else text.replace("\r\n", "\n")
    if body.get_content_subtype() == "html":
        return extract_html_text(text)
    if str(body.get_param("format")).lower() == "flowed":
        return _unwrap_flowed(text, delete_space=str(body.get_param("delsp")).lower() == "yes")
    return text


def _unwrap_flowed(text: str, *, delete_space: bool) -> str:
    """Join each line that ends in a space to the next one of the same quote depth (RFC 3676)."""
    chunks: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth, content = len(line) - len(content), content.removeprefix(" ")
        is_signature_separator = content == "-- "
        if depth != open_depth or is_signature_separator:
            chunks.append(f"\n{'>' * depth} " if depth else "\n")
        is_flowed = content.endswith(" ") and not is_signature_separator
        chunks.append(content[:-1] if is_flowed and delete_space else content)
        open_depth = depth if is_flowed else None
    return "".join(chunks)[1:]
