"""The configs and fingerprints in the run folders of 0.2.0.

That release wrote every default into `config.toml` as if a user had chosen it. The tables here are
its defaults, in the order in which its fingerprints hold them. None is a key that it left out.
"""

from collections.abc import Mapping
from typing import Any

from jaxmuto.runs.tasks import TASKS
from jaxmuto.settings import Settings, default_of
from jaxmuto.task import DEFAULTS, SCORE, Task

RELEASED_FILES = ("model.npz", "matching.tsv", "documents.tsv", "topics.tsv")
"""The files that only some of its runs have. Its `run.json` does not list them."""

# fmt: off
_READING = {
    "encoding": "utf-8", "tokenized": False, "format": "auto", "text_column": "text",
    "id_column": "id",
}
_PROFILE = {
    "seed": 0, "chains": 4, "device": "auto", **_READING, "vocabulary": 2500, "lemmas": True,
    "drop_function_words": True, "stop_words": {}, "nouns_only": True,
    "noun_tags": ["NOUN", "PROPN", "N", "NE", "NN", "NNS", "NNP", "NNPS"], "topics": 50,
    "method": "profile", "pairs": None, "prior": [], "dictionary": [], "parallel": {}, "pin": [],
    "forbid": [], "rounds": 3, "sweeps": 150, "alpha_per_topic": 0.1, "lambda_per_pair": 0.1,
    "learn_priors": False, "weigh_terms": True, "inference_steps": 4, "schedule": "auto",
    "texts": {}, "synthetic": None,
}
_PUBLISHED = _PROFILE | {
    "chains": 1, "sweeps": 250, "lambda_per_pair": 0.01, "weigh_terms": False,
    "inference_steps": 20,
}
_MONOLINGUAL = {
    **_READING, "seed": 0, "chains": 1, "device": "auto", "method": "monolingual", "sweeps": 60,
    "spelling": True, "lexicon_min_count": 1, "emissions": "counted",
    "transition_prior_per_tag": 1.0, "emission_prior_per_word": 0.5, "superlingual_values": None,
    "concentration": None, "coupling_prior_per_tag": None, "anchor": None, "copy_weight": None,
    "projection": None, "texts": {}, "synthetic": None, "lexicon": {}, "links": {},
    "sentence_links": [], "gold": {},
}
_MERGED = _MONOLINGUAL | {"sweeps": 120, "spelling": False, "coupling_prior_per_tag": 1.0}
_PRODUCT = _MONOLINGUAL | {
    "concentration": 1.0, "coupling_prior_per_tag": 1.0, "anchor": 0.05, "copy_weight": 0.75,
    "projection": True,
}
_DEFAULTS: dict[tuple[str, str], dict[str, Any]] = {
    ("topics", "profile"): _PROFILE,
    **{("topics", name): _PUBLISHED for name in ("paper", "prior-only", "union", "intersection")},
    ("tags", "product"): _PRODUCT,
    ("tags", "paper"): _MERGED | {"concentration": 1.0},
    ("tags", "merged"): _MERGED,
    ("tags", "monolingual"): _MONOLINGUAL,
}
_SCORE_DEFAULTS: dict[str, dict[str, Any]] = {
    "topics": {
        "gold": [], "paired": False, "search": False, "top_words": 10, "disjoint_halves": False,
        "held_out_share": 0.0,
    },
    "tags": {
        "languages": [], "train_share": 0.75, "lexicon_above": 5, "lexicon_top": None,
        "without_lexicon": [], "shuffle_sets": False, "pairs": False, "reference": None,
    },
}
# fmt: on


def migrated(config: Mapping[str, Any]) -> dict[str, Any]:
    """A config as this release writes it, if it has every key that 0.2.0 wrote for a run."""
    model, method = str(config.get("model")), str(config.get("method"))
    released = {n: own for n, own in _DEFAULTS.get((model, method), {}).items() if own is not None}
    if DEFAULTS in config or not released or not released.keys() <= config.keys():
        return dict(config)
    task = TASKS[model]
    used = task.settings_class.methods[method].model_fields | task.inputs_class.model_fields
    kept, filled = {}, {}
    for key, value in config.items():
        name, is_default = task.settings_class.renamed.get(key, key), value == released.get(key)
        # `utf-8` stood for no choice, and a method had other methods' keys too.
        if is_default and (name not in used or name == "encoding"):
            continue
        kept[name] = value
        if is_default and name != "method":
            filled[name] = value
    if isinstance(kept.get(SCORE), Mapping) and "split_seed" in task.score_class.model_fields:
        splits = kept[SCORE].get("held_out_share") or kept[SCORE].get("disjoint_halves")
        kept[SCORE] = {"split_seed": kept["seed"] if splits else 0, **kept[SCORE]}
    return kept | {DEFAULTS: {method: filled}}


def released_config(task: Task) -> dict[str, Any] | None:
    """What 0.2.0 made of the task's chosen keys. None if they ask for something newer."""
    method = dict(task.settings)["method"]
    if (task.kind, method) not in _DEFAULTS:
        return None
    released = _DEFAULTS[task.kind, method] | {"method": method}
    earlier = {new: old for old, new in task.settings.renamed.items()}
    chosen = _choices(task.settings, released) | _choices(task.inputs, released)
    config = _filled(released, {earlier.get(name, name): own for name, own in chosen.items()})
    if config is None or task.score is None:
        return config and {"model": task.kind, **config}
    choices = _choices(task.score, _SCORE_DEFAULTS[task.kind])
    if choices.get("split_seed") == task.settings.seed:  # That release split by the fit's seed.
        del choices["split_seed"]
    score = _filled(_SCORE_DEFAULTS[task.kind], choices)
    return score and {"model": task.kind, **config, SCORE: score}


def _choices(settings: Settings, released: Mapping[str, Any]) -> dict[str, Any]:
    """The chosen settings, without the newer ones that are at their defaults."""
    known, fields = {*released, *settings.renamed.values()}, type(settings).model_fields
    chosen = settings.chosen().items()
    return {name: own for name, own in chosen if name in known or own != default_of(fields[name])}


def _filled(released: dict[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any] | None:
    if chosen.keys() - released.keys():
        return None
    return {name: own for name, own in (released | dict(chosen)).items() if own is not None}


def released_schedule(config: Mapping[str, Any], record: Mapping[str, Any]) -> dict[str, str]:
    """The schedule that `auto` stood for, which 0.2.0 did not record."""
    if config.get("schedule") != "auto" or "devices" not in record:
        return {}
    return {"schedule": "collapsed" if record["devices"].endswith("cpu") else "uncollapsed"}
