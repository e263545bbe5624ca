"""`jaxmuto align`."""

from typing import Any

from jaxmuto.cli.arguments import (
    File,
    OptionalFile,
    Overwrite,
    Quiet,
    Text,
    UsageError,
    by_language,
    flags,
    validated,
)
from jaxmuto.cli.files import check_files
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.tagging.task import TagInputs


@flags(AlignSettings)
@flags(TagInputs, without=TagInputs.model_fields.keys() - {"sentence_links"})
def align(
    *texts: Text,
    out: File,
    words: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Align the words of a parallel text.

    Parameters
    ----------
    texts
        The two sides of the text, or just the path of one file with 'first ||| second' a line.
    out
        The links to write: a line for each sentence pair, with 0-based i-j.
    words
        Also write the words that the links count, as 'first ||| second'.
    """
    if len(texts) == 1 and "=" not in texts[0]:
        texts = f"first={texts[0]}", f"second={texts[0]}"
    if len(texts) != 2:
        raise UsageError("give the two sides of the text, as LANG=PATH LANG=PATH")
    sources, chosen = by_language(texts), validated(settings, AlignSettings).chosen()
    links = validated(settings, TagInputs).sentence_links
    check_files([*dict.fromkeys(sources.values()), *links], out, words, overwrite=overwrite)
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.alignment import pairs

    alignment = pairs.align(sources, sentence_links=links, monitor=Monitor(not quiet), **chosen)
    alignment.save(out)
    if words:
        alignment.save_words(words)
