"""The lexicons of a fit, from files, mappings or treebanks."""

from collections.abc import Collection, Mapping

from jaxmuto.errors import InputError
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.languages import find_language
from jaxmuto.text.lexicon import Lexicon, LexiconSource, lexicon_from_treebank, read_lexicon
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, named_format
from jaxmuto.text.treebank import Treebank, read_sentences

LexiconSources = Mapping[str, LexiconSource | Treebank]


def read_lexicons(
    sources: LexiconSources,
    languages: Collection[str],
    settings: TagSettings,
) -> dict[str, Lexicon]:
    """Each given lexicon, from a file, a mapping or a treebank, under its language's label."""
    lexicons: dict[str, Lexicon] = {}
    reading, used_count = ReadSettings(encoding=settings.encoding), False
    for label, source in sources.items():
        language = find_language(label, languages)
        if language in lexicons:
            raise InputError(f"{language} has two lexicons; join them into one")
        if (path := as_path(source)) and named_format(path, reading) in ("conllu", "tei"):
            source = read_sentences(path, language, reading)
        if isinstance(source, Treebank):
            lexicons[language] = lexicon_from_treebank(source, language, settings.lexicon_min_count)
            used_count = True
            if not lexicons[language]:
                raise InputError(
                    f"no word of the {language} treebank occurs {settings.lexicon_min_count} "
                    "times; lower lexicon_min_count"
                )
        else:
            lexicons[language] = read_lexicon(source, language, settings.encoding)
    if settings.lexicon_min_count > 1 and not used_count:
        raise InputError("lexicon_min_count is for a lexicon read off a treebank, and none is")
    lexicons = {language: lexicon for language, lexicon in lexicons.items() if lexicon}
    if not lexicons:
        raise InputError("give a lexicon for at least one language: it names the tags")
    lacking = [language for language in languages if language not in lexicons]
    if lacking and settings.method != "product":
        raise InputError(
            f"{lacking[0]} has no lexicon; only method 'product' can do without one, "
            f"not {settings.method!r}"
        )
    return lexicons
