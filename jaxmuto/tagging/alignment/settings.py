"""The settings of `jaxmuto align`."""

from pydantic import Field

from jaxmuto import limits
from jaxmuto.settings import Device, SamplerSettings
from jaxmuto.text.settings import ReadSettings


class AlignSettings(ReadSettings):
    """How two sides of a parallel text are read and aligned."""

    threshold: float = Field(
        default=0.1,
        ge=0.001,
        lt=1,
        description="Keep a link if the product of its two directions' probabilities exceeds "
        "this. Higher gives fewer, surer links.",
    )
    one_to_one: bool = Field(
        default=False, description="Keep a link only if it is the best one of both its words."
    )
    stem_count: int = Field(
        default=15,
        ge=1,
        le=limits.TOKENS,
        description="A word is cut to its longest prefix that starts at least this many tokens, "
        "but to no fewer than 3 characters. Words with digits stay whole, and 1 keeps all whole.",
    )
    model_one_rounds: int = Field(
        default=4, ge=1, le=limits.SWEEPS, description="Rounds of EM with IBM Model 1."
    )
    hmm_rounds: int = Field(
        default=4, ge=0, le=limits.SWEEPS, description="Rounds of EM with the HMM, after Model 1."
    )
    device: Device = Field(
        default="auto", description=SamplerSettings.model_fields["device"].description
    )
