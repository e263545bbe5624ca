"""Language labels, as users type them, to the codes that choose resources."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

from jaxmuto.errors import InputError, suggest

# langcodes prefers these three to the ISO 639-1 codes that lemmatisers and stop lists go by.
_ISO_639_1 = {"fil": "tl", "nb": "no", "kmr": "ku"}
_SUPERSEDED = {"bh", "in", "iw", "ji", "jw", "mo", "nb", "sh", "tw"}
"""The two-letter codes that are not their language's own."""


@cache
def _names() -> dict[str, list[str]]:
    """The names of the commoner languages, the English one first."""
    lines = map(str.split, (read_resource("languages") or "").splitlines())
    return {code: names for code, *names in lines}


@cache
def language_code(code: str) -> str:
    """The shortest ISO 639 code of a label: `EN`, `eng`, `en-US` and `English` all give `en`.

    A label that is no language tag, such as `genes`, comes back in lower case.
    """
    primary = code.strip().replace("_", "-").partition("-")[0].lower()
    if len(primary) == 2 and primary not in _SUPERSEDED:
        return primary
    for own, names in _names().items():
        if primary in map(str.lower, names):
            return own
    import langcodes  # It takes 0.2 s, which the usual labels are spared.

    try:
        language = langcodes.Language.get(primary).prefer_macrolanguage().language or primary
    except ValueError:
        return primary
    return _ISO_639_1.get(language, language)


def language_name(label: str) -> str | None:
    """The English name of a label's language, if it is one of the commoner ones."""
    return _names().get(language_code(label), [None])[0]


def find_language(label: str, languages: Collection[str]) -> str:
    """The one of `languages` that `label` names, however its code is written."""
    if label in languages:
        return label
    same = [other for other in languages if language_code(other) == language_code(label)]
    if len(same) != 1:
        raise InputError(f"{label!r} is not one of the languages; {suggest(label, languages)}")
    return same[0]


def capitalises_nouns(language: str) -> bool:
    """Whether a capital inside a sentence is no sign of a name."""
    return language_code(language) in ("de", "gsw", "lb", "nds")


def read_resource(kind: str, language: str | None = None) -> str | None:
    """The package's own list of this kind, for one language or for all, if it has one."""
    name = f"{kind}.txt" if language is None else f"{kind}-{language_code(language)}.txt"
    for resource in (files("jaxmuto.text") / "resources").iterdir():
        if resource.name == name:
            return resource.read_text("utf-8")
    return None
