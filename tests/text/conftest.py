import gzip

import pytest

SAVED_AS = {
    "clean": lambda text: text.encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: (text + "\n \n").encode(),
}


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a scratch file, gzipped if the name says so."""

    def write(name, content):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture(params=SAVED_AS)
def saved(request, write):
    """Write text in each of the ways that editors save it."""
    return lambda name, text: write(name, SAVED_AS[request.param](text))


@pytest.fixture(scope="session")
def conllu():
    """CoNLL-U from sentences such as `# sent_id = a` then `Dogs/NOUN bark/VERB`."""

    def lines(item):
        if item.startswith("#"):
            return item + "\n"
        words = (word.split("/") for word in item.split())
        rows = (f"{i}\t{form}\t_\t{tag}" + "\t_" * 6 for i, (form, tag) in enumerate(words, 1))
        return "\n".join(rows) + "\n\n"

    return lambda *items: "".join(map(lines, items))
