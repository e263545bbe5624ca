"""Web pages, and what they and PDF extraction leave in running text."""

import html
import re
from html.parser import HTMLParser

from jaxmuto.text.frames import Columns

# Attributes must have values, so that `a <b and c> d` is not taken for a tag.
_TAG = re.compile(
    r"""</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>"""
)
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_LINE_BREAK_IN_WORD = re.compile(r"([-\xad\u2010])(?<=[^\W\d_].)[ \t]*+\r?\n[ \t]*+(?=[^\W\d_])")
_HIDDEN = ("script", "style", "template")
_INLINE = ("a", "abbr", "b", "code", "em", "font", "i", "mark", "span", "strong", "u", "wbr")
_WITHIN_A_LINE = ("cite", "img", "q", "s", "small", "sub", "sup", "time")
ARTICLE_START = re.compile(r'\s*+<doc id="[^\n]*>$', re.MULTILINE)
_ARTICLE = re.compile(r'^<doc id="([^"]*)"([^\n]*)>\n(.*?)(?:^</doc>|\Z)', re.MULTILINE | re.DOTALL)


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
            self.parts.append(" " if tag in _WITHIN_A_LINE else "\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(data.replace("\n", " "))


def page_paragraphs(page: str) -> list[str]:
    """The paragraphs, headings and cells that a reader of an HTML page sees."""
    parser = _PageText()
    # Older Pythons fail an assertion on a marked section that they do not know.
    parser.feed(page.replace("<![", "<!"))
    parser.close()
    return [" ".join(line.split()) for line in "".join(parser.parts).split("\n") if line.strip()]


def wikiextractor_articles(text: str) -> Columns:
    """The articles of a file in WikiExtractor's `<doc id="1" title="A">` form."""
    found = _ARTICLE.findall(text)
    ids, attributes, texts = ([article[at] for article in found] for at in range(3))
    titles = [html.unescape(own.partition(' title="')[2].removesuffix('"')) for own in attributes]
    return Columns(["id", "title", "text"], [ids, titles, texts])
