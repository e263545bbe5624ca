"""What any source comes down to: texts with ids, and whatever else it says of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from jaxmuto.text.conllu import Annotated
from jaxmuto.text.metadata import Metadata

Text = str | list[str]
"""Running text, or its tokens."""


@dataclass(frozen=True)
class Texts:
    """What a source holds, in its order."""

    name: str
    """How messages call the source."""
    ids: list[str]
    texts: list[Text]
    has_ids: bool = False
    """Whether any id comes from the source rather than from a position."""
    annotated: list[Annotated] | None = None
    """The sentences behind the texts, in CoNLL-U, TEI and lists of words with tags."""
    metadata: Metadata = field(default_factory=dict)
    kind: Literal["records", "lines", "page", "indexed"] = "records"
    """`lines` of plain text, the paragraphs of one `page`, or records `indexed` by pandas."""

    def __len__(self) -> int:
        """The number of texts, not counting the blank lines that end a file."""
        return filled_length(self.texts) if self.kind == "lines" else len(self.ids)


def filled_length(texts: Sequence[Text]) -> int:
    """The number of texts, not counting the blank ones at the end."""
    return next((i for i in range(len(texts), 0, -1) if "".join(texts[i - 1]).strip()), 0)
