"""Tag a language that has no lexicon, from raw verses beside English and an English treebank.

Run as `python -m experiments.benchmarks.tagger_bible sw`, with JAXMUTO_DATA set.
"""

import argparse
import os
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

from experiments.markdown_table import print_table
from jaxmuto import Tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language")
    language = parser.parse_args().language
    data = Path(os.environ["JAXMUTO_DATA"]) / "tagging"
    texts = {name: data / f"bible-nt/{name}.txt.gz" for name in ("en", language)}
    tagger = Tagger().fit(texts, lexicons={"en": data / "pud/en.conllu.gz"})

    verses = tagger.read(texts[language], language)
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    tags = tagger.predict(verses, language)
    for form, tag in zip(chain(*verses.forms), chain(*tags), strict=True):
        words[tag][form] += 1
    rows = (
        [tag, f"{forms.total():,}", " ".join(form for form, _ in forms.most_common(6))]
        for tag, forms in sorted(words.items(), key=lambda item: -item[1].total())
    )
    print_table(["Tag", "Tokens", "Commonest words"], rows)


if __name__ == "__main__":
    main()
