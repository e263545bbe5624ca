"""Tell the two models apart without importing either, so that one never pays for the other."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.topics.estimator import MuTo

from jaxmuto.errors import InputError
from jaxmuto.tagging.settings import TagSettings

Model: TypeAlias = "MuTo | Tagger"


def is_tagger(model: Model) -> "TypeIs[Tagger]":
    """Whether a model is a tagger. One that is not fitted is refused."""
    if not model.languages:
        raise InputError("this model is not fitted; call fit or load first")
    return isinstance(model.settings, TagSettings)
