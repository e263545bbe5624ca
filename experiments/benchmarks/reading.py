"""How fast each format is read, and how often a file that is not Unicode is read rightly.

python -m experiments.benchmarks.reading
"""

import gzip
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from experiments.markdown_table import print_table
from jaxmuto.text.code_pages import code_pages
from jaxmuto.text.dictionary import read_dictionary
from jaxmuto.text.documents import read_documents
from jaxmuto.text.files import decode_lines
from jaxmuto.text.settings import ReadSettings

LANGUAGES = ("ar", "cs", "de", "en", "es", "fr", "is", "it", "ja", "pt", "sv", "zh")
COPIES = 5
FILES = 100


def seconds(read: Callable[[], object]) -> str:
    """The least processor time of three readings."""
    times = []
    for _ in range(3):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return f"{min(times):.2f}"


def speeds(data: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """Copies of the German Wikipedia articles in each format, and the Ding dictionary."""
    articles = read_documents(data / "topics/wikipedia-de-en/de.jsonl.gz", ReadSettings())
    frame = pl.DataFrame({"text": articles.texts * COPIES}).with_row_index("id")
    words = COPIES * sum(len(str(text).split()) for text in articles.texts)
    writers: dict[str, Callable[[Path], object]] = {
        "jsonl": frame.write_ndjson,
        "csv": frame.write_csv,
        "parquet": frame.write_parquet,
    }
    for name, write in writers.items():
        write(path := folder / f"de.{name}")
        yield f"{words:,} words as {name}", seconds(partial(read_documents, path, ReadSettings()))
    yield "Ding", seconds(partial(read_dictionary, data / "dictionaries/ding/de-en.txt.gz"))


def rightly_decoded(data: Path, language: str) -> Iterator[tuple[object, ...]]:
    """The percentage of files of 1 and of 50 PUD sentences, with a label and without."""
    with gzip.open(data / f"tagging/pud/{language}.conllu.gz", "rt", encoding="utf-8") as lines:
        sentences = [line[9:] for line in lines if line.startswith("# text = ")]
    rng = random.Random(0)
    for page in dict.fromkeys(code_pages([language]) + code_pages([language], b"\xb9")):
        row = []
        for labels, size in (([language], 1), ([language], 50), ([], 1), ([], 50)):
            right = total = 0
            while total < FILES:
                saved = "".join(rng.sample(sentences, size)).encode(page, "ignore")
                if not saved.isascii():
                    total += 1
                    right += decoded(saved, labels) == saved.decode(page)
            row.append(100 * right // FILES)
        yield language, page, *row


def decoded(saved: bytes, labels: list[str]) -> str | None:
    """A file's text, or None if it is refused."""
    try:
        return "\n".join(decode_lines([saved], Path("sample"), "auto", labels)) + "\n"
    except ValueError:
        return None


def main() -> None:
    """Print both tables."""
    data = Path(os.environ["JAXMUTO_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Input", "Processor seconds"], speeds(data, Path(folder)))
    print_table(
        ["Language", "Code page", "1 sentence", "50", "1, no label", "50, no label"],
        (row for language in LANGUAGES for row in rightly_decoded(data, language)),
    )


if __name__ == "__main__":
    main()
