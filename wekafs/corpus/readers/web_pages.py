"""Text extraction from HTML, in time linear in its length at any nesting depth."""

from html.parser import HTMLParser
from typing import Any

_BLOCK_ELEMENTS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "div", "dt"),
    *("figcaption", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("dl", "nav", "ol", "option", "p", "pre", "section", "select", "table", "td", "th", "title"),
    *("tr", "ul"),
}
_HIDDEN_ELEMENTS = {"script", "style", "template"}


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.chunks: list[str] = []
        self._hidden_depth = 0

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._handle_tag(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._handle_tag(tag, -1)

    def handle_data(self, data: str) -> None:
        if not self._hidden_depth:
            self.chunks.append(data)

    def _handle_tag(self, tag: str, depth_change: int) -> None:
        if tag in _HIDDEN_ELEMENTS:
            self._hidden_depth = max(0, self._hidden_depth + depth_change)
        elif tag in _BLOCK_ELEMENTS:
            self.handle_data("\n")


def extract_html_text(html: str) -> str:
    """Return the visible text of `html`, with one line per block element.

    >>> extract_html_text("<style>p {}</style><h1>Oil</h1><p>Pri<b>ces</b> &amp; output<br>rose")
    'Oil\\nPrices & output\\nrose'
    """
    collector = _TextCollector()
    collector.feed(html)
    collector.close()
    lines = "".join(collector.chunks).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
