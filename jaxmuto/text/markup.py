"""What web pages and PDF extraction leave in running text."""

import html
import re
from html.parser import HTMLParser

# Attributes must have values, so that `a <b and c> d` is not taken for a tag.
_TAG = re.compile(
    r"""</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>"""
)
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_LINE_BREAK_IN_WORD = re.compile(r"([-\xad\u2010])(?<=[^\W\d_].)[ \t]*+\r?\n[ \t]*+(?=[^\W\d_])")
_HIDDEN = ("script", "style", "template")
_INLINE = ("a", "b", "em", "i", "mark", "span", "strong", "u", "wbr")


def without_markup(text: str) -> str:
    """`text` without HTML tags and entities, and with words that broke at a line's end rejoined."""
    if "<" in text:
        text = _TAG.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _LINE_BREAK_IN_WORD.sub(r"\1", text) if "\n" in text else text


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.hidden = self.hidden or tag in _HIDDEN

    def handle_endtag(self, tag: str) -> None:
        self.hidden = self.hidden and tag not in _HIDDEN
        if tag not in _INLINE:
            self.parts.append(" ")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(data)


def page_text(page: str) -> str:
    """The text that a reader of an HTML page sees."""
    parser = _PageText()
    # Older Pythons fail an assertion on a marked section that they do not know.
    parser.feed(page.replace("<![", "<!"))
    parser.close()
    return "".join(parser.parts)
