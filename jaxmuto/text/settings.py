"""Settings for reading files and for turning text into terms."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from jaxmuto import limits
from jaxmuto.settings import Settings

Format = Literal["auto", "jsonl", "csv", "tsv", "lines", "conllu", "conll", "tei", "html"]

WordSource = Path | tuple[str, ...]
"""A file of words, or the words."""


class ReadSettings(Settings):
    """How input files are read."""

    encoding: str = Field(
        default="auto",
        description="Encoding of the files that are not Unicode, such as `cp850`; `auto` finds it.",
    )
    tokenized: bool = Field(
        default=False, description="Split the text on white space, and change or drop nothing."
    )
    format: Format = Field(
        default="auto",
        description="Format of the text files; `auto` goes by the name, then by the first lines.",
    )
    text_column: str = Field(
        default="text", min_length=1, description="Column or JSON key that holds the text."
    )
    id_column: str = Field(
        default="id", min_length=1, description="Column or JSON key that holds the id."
    )
    sheet: str | None = Field(
        default=None, description="Sheet of a workbook to read, where several hold texts."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode("utf-8" if encoding == "auto" else encoding)
        except (LookupError, ValueError):
            raise ValueError("not a text encoding; try auto, utf-16 or cp1252") from None
        return encoding


class TextSettings(ReadSettings):
    """How documents become the terms of a topic model."""

    vocabulary: int = Field(
        default=2500,
        ge=1,
        le=limits.VOCABULARY,
        description="Number of commonest terms kept in each language.",
    )
    lemmas: bool = Field(
        default=True, description="Reduce words to lemmas, in languages that have a lemmatiser."
    )
    drop_function_words: bool = Field(
        default=True,
        description="Drop function words: the built-in list's, and the corpus's where it is thin.",
    )
    stop_words: dict[str, WordSource] = Field(
        default_factory=dict,
        description="Further words to drop, as `LANG=FILE`, or a list in Python and TOML.",
    )
    keep_words: dict[str, WordSource] = Field(
        default_factory=dict,
        description="Words and phrases to keep as terms, given as `stop_words` are.",
    )
    phrases: bool = Field(
        default=True, description="Make one term of a name of several words, such as `New York`."
    )
    nouns_only: bool = Field(
        default=True, description="Keep only nouns where the input carries part-of-speech tags."
    )
    noun_tags: tuple[str, ...] = Field(
        default=("NOUN", "PROPN", "N", "NE", "NN", "NNS", "NNP", "NNPS"),
        min_length=1,
        description="Tags that mark a noun.",
    )

    @model_validator(mode="after")
    def _tokens_stay(self) -> Self:
        if self.tokenized and (self.stop_words or self.keep_words):
            raise ValueError("tokenized text loses no word; give no stop_words or keep_words")
        return self
