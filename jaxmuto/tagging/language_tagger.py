"""All that a fit leaves of one language, which is enough to tag it. Nothing here imports JAX."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from jaxmuto.tagging.classifier.language import Classifier
from jaxmuto.tagging.decoding.draws import HMMDraws
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.inputs.sentences import Sentences, by_sentence, sentence_lengths
from jaxmuto.tagging.inputs.splitting import Splitter


class Tagged(NamedTuple):
    """Tags for some sentences."""

    tags: list[list[str]]
    confidences: list[list[float]] | None
    """Each tag's chance of being right, if asked for."""
    unknown_rate: float
    """The proportion of tokens that are in neither the lexicon nor the training text."""


@dataclass(frozen=True)
class LanguageTagger:
    """The classifier tags if there is one, and else the HMM. Format 1 holds only the HMM."""

    hmm: LanguageHMM
    splitter: Splitter
    classifier: Classifier | None = None
    draws: HMMDraws | None = None

    def tag(self, sentences: Sentences, confidence: bool = False) -> Tagged:
        """The tags of some sentences."""
        vocabulary, lengths = self.hmm.vocabulary, sentence_lengths(sentences)
        confidences: np.ndarray | None
        if self.classifier:
            tags, confidences = self.classifier.tag(self.hmm, sentences)
        else:
            tags, confidences = self.hmm.tag(sentences, confidence)
        kinds, tokens = vocabulary.encode(sentences)
        unknown = (vocabulary.number(kinds) == 0) & ~vocabulary.known(kinds)
        return Tagged(
            by_sentence(np.array(vocabulary.tags, object)[tags], lengths),
            by_sentence(confidences, lengths) if confidence and confidences is not None else None,
            float(unknown[tokens].sum() / max(len(tokens), 1)),
        )

    def to_bundle(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON and plain arrays."""
        header, arrays = self.hmm.to_bundle()
        header["splitter"] = asdict(self.splitter)
        if self.classifier:
            header["classifier"], own = self.classifier.to_bundle()
            arrays |= own
        return header, arrays | (self.draws._asdict() if self.draws else {})

    @classmethod
    def from_bundle(
        cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> "LanguageTagger":
        """The inverse of `to_bundle`."""
        classifier = header.get("classifier")
        return cls(
            LanguageHMM.from_bundle(header, arrays["trigrams"], arrays["emitted"]),
            Splitter(**header.get("splitter", {"language": header["language"]})),
            Classifier.from_bundle(classifier, arrays) if classifier else None,
            HMMDraws.from_arrays(arrays) if "ends" in arrays else None,
        )
