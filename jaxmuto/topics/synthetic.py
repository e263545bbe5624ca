"""A synthetic English-German corpus, drawn from the NumPyro program over real words."""

import json
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Array
from numpyro import handlers

from jaxmuto.sampling.isolation import isolated
from jaxmuto.text.files import write_lines
from jaxmuto.topics.model import muto

# Model-written word lists: a theme a line, then the words that have no partner.
_THEMES = """
planet:planet astronaut:astronaut satellite:satellit star:stern moon:mond sun:sonne rocket:rakete
  orbit:umlaufbahn comet:komet sky:himmel telescope:fernrohr gravity:schwerkraft;
orchestra:orchester festival:festival jazz:jazz song:lied violin:geige piano:klavier
  choir:chor singer:sänger stage:bühne drum:trommel sound:klang melody:melodie;
minister:minister president:präsident reform:reform election:wahl law:gesetz party:partei
  government:regierung tax:steuer citizen:bürger treaty:vertrag voter:wähler state:staat;
tiger:tiger elephant:elefant wolf:wolf dog:hund horse:pferd bird:vogel forest:wald fur:fell
  nest:nest prey:beute herd:herde wing:flügel;
butter:butter tomato:tomate restaurant:restaurant bread:brot cheese:käse kitchen:küche salt:salz
  onion:zwiebel soup:suppe flour:mehl oven:ofen spoon:löffel;
patient:patient virus:virus therapy:therapie doctor:arzt fever:fieber blood:blut pain:schmerz
  hospital:krankenhaus heart:herz wound:wunde vaccine:impfstoff disease:krankheit;
computer:computer internet:internet software:software screen:bildschirm keyboard:tastatur
  file:datei memory:speicher network:netzwerk user:benutzer error:fehler mouse:maus printer:drucker;
ocean:ozean captain:kapitän passenger:passagier ship:schiff harbour:hafen wave:welle island:insel
  sail:segel coast:küste storm:sturm anchor:anker sailor:matrose
"""
_BACKGROUND = {
    "en": "thing way rather indeed somewhat lot whether sort bit quite anyway stuff",
    "de": "doch eben halt mal etwa zwar freilich sowieso bloß ohnehin durchaus wohl",
}
_OWN_THEME, _OTHER_THEME, _LENGTH = 4.0, 0.1, 200


@dataclass(frozen=True)
class SyntheticDocuments:
    """Unaligned documents, to be fitted with `tokenized=True`, and the truth behind them."""

    texts: dict[str, list[str]]
    matching: list[tuple[str, str]]
    topics: int

    def write(self, folder: str | Path) -> dict[str, Path]:
        """Write a JSON Lines file for each language."""
        paths = {language: Path(folder) / f"{language}.jsonl" for language in self.texts}
        for language, texts in self.texts.items():
            records = ({"id": f"{language}-{n}", "text": text} for n, text in enumerate(texts, 1))
            write_lines(paths[language], (json.dumps(r, ensure_ascii=False) for r in records))
        return paths


@isolated()
def draw_corpus(documents: int = 600, seed: int = 0) -> SyntheticDocuments:
    """Draw `documents` documents a language, with true translations planted as the matching."""
    themes = [[pair.split(":") for pair in theme.split()] for theme in _THEMES.split(";")]
    planted = [(english, german) for theme in themes for english, german in theme]
    vocabularies = [
        np.array([pair[side] for pair in planted] + background.split())
        for side, background in enumerate(_BACKGROUND.values())
    ]
    theme_of_pair = np.repeat(np.arange(len(themes)), [len(theme) for theme in themes])
    in_theme = np.arange(len(themes))[:, None] == theme_of_pair
    language = np.repeat([0, 1], documents)

    def draw(key: Array, matching: Array, language: Array, document: Array) -> Array:
        return handlers.seed(handlers.condition(muto, {"matching": matching}), key)(
            language,
            document,
            np.zeros([len(words) for words in vocabularies]),
            len(planted),
            len(themes),
            smoothing=np.where(in_theme, _OWN_THEME, _OTHER_THEME),
        )

    matching = np.tile(np.arange(len(planted)), (2, 1))
    document = np.repeat(np.arange(len(language)), _LENGTH)
    # This runs once, so optimising it would cost far more than it saves.
    compiled = jax.jit(draw, compiler_options={"xla_backend_optimization_level": 0})
    drawn = compiled(jax.random.PRNGKey(seed), matching, language, document)
    words = np.asarray(drawn).reshape(2, documents, _LENGTH)
    texts = {
        label: [" ".join(row) for row in vocabulary[rows].tolist()]
        for label, vocabulary, rows in zip(_BACKGROUND, vocabularies, words, strict=True)
    }
    return SyntheticDocuments(texts, planted, len(themes))
