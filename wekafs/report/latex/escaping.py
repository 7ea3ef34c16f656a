"""Escape arbitrary text for LaTeX, insert line breakpoints, and estimate its typeset size."""

import re

from wekafs.utils.strings import to_single_line

_ESCAPES = frozendict(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # After the \\ that ends a row, LaTeX would parse these as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
    }
)
# Any character that some font encoding lacks.
_NON_PORTABLE = "[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]"
_NEEDS_ESCAPE = re.compile(rf"[{re.escape(''.join(_ESCAPES))}]|{_NON_PORTABLE}")
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_FALLBACK_MACRO = r"""% pdfLaTeX prints the code point of a character that it lacks.
\protected\def\wekafschar#1#2{\ifdefined\Umathchar#1\else
  \ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{T1}\selectfont#1}\else[U+#2]\fi\fi}
"""
# In points, rounded up, for 8-point Computer Modern. Times and Libertine are narrower.
_CHARACTER_WIDTHS = frozendict(
    {
        **dict.fromkeys("ijl.,:;'![]|", 2.6),
        **dict.fromkeys(" frst-()I", 3.4),
        **dict.fromkeys("acegoz0123456789", 4.4),
        **dict.fromkeys("bdhknpquvxy/*", 4.8),
        **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw+=±<>&", 6.8),
        **dict.fromkeys("m#%@", 7.2),
    }
)
_MAX_LETTER_WIDTH = 8.8
_MAX_CODE_POINT_WIDTH = 48.0
#: The maximum distance between two breakpoints, in points.
MAX_UNBROKEN_WIDTH = 64.0


def escape_latex(text: str) -> str:
    r"""Escape `text` so that LaTeX prints it literally.

    >>> print(escape_latex("50%_a [b]"))
    50\%\_a {[}b{]}
    """

    def escape_match(match: re.Match[str]) -> str:
        return _ESCAPES.get(match[0]) or rf"\wekafschar{{{match[0]}}}{{{ord(match[0]):04X}}}"

    return _LIGATURE.sub(r"\1{}", _NEEDS_ESCAPE.sub(escape_match, to_single_line(text)))


def escape_breakable(text: str) -> str:
    r"""Escape `text`, and allow line breaks without a hyphen inside its long words.

    >>> print(escape_breakable("two-stage:k=100+nb wins"))
    two-\allowbreak{}stage:\allowbreak{}k=\allowbreak{}100+\allowbreak{}nb wins
    """
    words = to_single_line(text).split(" ")
    return " ".join(r"\allowbreak{}".join(map(escape_latex, _split_word(word))) for word in words)


def estimate_width(text: str) -> float:
    """Return an upper bound on the width of `text` in a table, in points."""
    return sum(
        _CHARACTER_WIDTHS.get(character)
        or (_MAX_CODE_POINT_WIDTH if re.match(_NON_PORTABLE, character) else _MAX_LETTER_WIDTH)
        for character in to_single_line(text)
    )


def estimate_line_count(text: str, column_width: float) -> int:
    """Return an upper bound on the lines of `escape_breakable` text in `column_width` points."""
    line_count, line_width = 1, 0.0
    for word in to_single_line(text).split(" "):
        for width in map(estimate_width, _split_word(word)):
            line_width += width
            if line_width > column_width:
                line_count, line_width = line_count + 1, width
        line_width += _CHARACTER_WIDTHS[" "]
    return line_count


def add_preamble(comment: str, body: str) -> str:
    """Prefix `body` with `comment` and, if its escaped text needs it, the fallback macro."""
    return f"% Written by wekafs. {comment}\n{_FALLBACK_MACRO * (r'\wekafschar' in body)}{body}\n"


def _split_word(word: str) -> list[str]:
    """Split a long word after its punctuation and, where that is not enough, between letters."""
    if estimate_width(word) <= MAX_UNBROKEN_WIDTH:
        return [word]
    segments = []
    for part in re.findall(r".+?(?:[,:+=/_-]|\.(?!\d)|$)", word):
        segments.append("")
        for character in part:
            if estimate_width(segments[-1] + character) > MAX_UNBROKEN_WIDTH:
                segments.append("")
            segments[-1] += character
    return segments
