"""Language labels, as users type them, to the codes that choose resources."""

from functools import cache
from importlib.resources import files

# langcodes prefers these three to the ISO 639-1 codes that lemmatisers and stop lists go by.
_ISO_639_1 = {"fil": "tl", "nb": "no", "kmr": "ku"}


@cache
def language_code(code: str) -> str:
    """The shortest ISO 639 code of a label: `EN`, `eng` and `en-US` all give `en`.

    A label that is no language tag, such as `genes`, comes back in lower case.
    """
    import langcodes

    primary = code.strip().replace("_", "-").partition("-")[0].lower()
    try:
        language = langcodes.Language.get(primary).prefer_macrolanguage().language or primary
    except ValueError:
        return primary
    return _ISO_639_1.get(language, language)


def read_resource(kind: str, language: str) -> str | None:
    """The package's own list of this kind for a language, if it has one."""
    name = f"{kind}-{language_code(language)}.txt"
    for resource in (files("jaxmuto.text") / "resources").iterdir():
        if resource.name == name:
            return resource.read_text("utf-8")
    return None
