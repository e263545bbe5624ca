"""The names of a fit's inputs. A page is sent on, so it names files but not their folders."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jaxmuto.report.wording import clip
from jaxmuto.text.languages import language_code

_ROLES = {
    "texts": "text",
    "table": "table",
    "lexicon": "lexicon",
    "tagged": "tagged sentences",
    "unaligned": "unaligned text",
    "gold": "gold tags",
    "links": "word links",
    "sentence_links": "sentence links",
    "dictionary": "dictionary",
    "encoder": "encoder",
    "vectors": "vectors",
    "parallel": "parallel text",
    "pin": "pinned pairs",
    "forbid": "forbidden pairs",
    "keywords": "keywords",
    "priors": "priors",
}
"""The keys of a config that name an input."""


def name_sources(config: Mapping[str, Any], languages: list[str]) -> dict[str, Any]:
    """`texts`, each language's file, and `sources`, the other inputs by their role."""
    found = [(key, *own) for key in _ROLES for own in _paths(config.get(key))]
    # Where each language has a `train.txt`, only the folder tells them apart.
    alike = Counter(path.name for path in {path for *_, path in found})
    labels = {language_code(label): label for label in languages}
    texts, sources = {}, dict[str, list[tuple[str, str]]]()
    for key, label, path in found:
        name = clip("/".join(path.parts[-2:]) if alike[path.name] > 1 else path.name)
        name = "standard input" if name == "-" else name
        if key == "texts":
            texts[label if label in languages else labels.get(language_code(label), label)] = name
        else:
            sources.setdefault(_ROLES[key], []).append((label, name))
    if config.get("synthetic"):
        sources["text"] = [("", "synthetic")]
    return {"texts": texts, "sources": sources}


def _paths(value: Any, label: str = "") -> Iterator[tuple[str, Path]]:
    if isinstance(value, Mapping):
        for name, own in value.items():
            yield from _paths(own, name)
    elif isinstance(value, list | tuple):
        for own in value:
            yield from _paths(own, label)
    elif value:
        yield label, Path(os.path.normpath(Path(str(value)).absolute()))
