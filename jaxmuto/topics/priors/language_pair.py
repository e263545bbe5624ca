"""Two languages, with all that is known of their matching before it is fitted."""

from dataclasses import dataclass

from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.weights import ProductPrior


@dataclass(frozen=True, eq=False)
class LanguagePair:
    """The first language and one other."""

    first: Side
    second: Side
    prior: ProductPrior
    pinned: Edges

    @property
    def names(self) -> str:
        """Both languages, for messages."""
        return f"{self.first.language} and {self.second.language}"
