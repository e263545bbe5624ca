"""Public data with a stable address: where it is, whose it is, and how it is fetched."""

import gzip
import hashlib
import logging
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.paths import typed_path

logger = logging.getLogger(__name__)

DATA_VARIABLE = "JAXMUTO_DATA"


class File(NamedTuple):
    """One file of a data set. It is kept gzipped."""

    url: str
    sha256: str | None = None
    """Of the unpacked contents. None where the publisher may change them."""
    member: str | None = None
    """Its name in the zip archive at `url`."""


class Dataset(NamedTuple):
    """Files by their places under the data set's folder."""

    about: str
    licence: str
    credit: str
    folder: str
    files: Mapping[str, File]
    finish: Callable[[Path], None] | None = None


_PUD = {
    "ar": (
        "Arabic",
        "be733f45d21f42d506c62930f806ed2182a5ee3d",
        "a6d574a46815f6d6e7fa2e92944a2bbde0acaad5013010d92a99f1ef711ce17b",
    ),
    "cs": (
        "Czech",
        "f68c66ccd8ab08fa343783a806fed446b905c07e",
        "af365749e569cc9daeeebee916dd33161e5c23b278077553f6ffbf4f82c5b652",
    ),
    "de": (
        "German",
        "ff80846ae60a0a70fc4d6251ef73e6a483a620ee",
        "a530bdb50349bbd7c13706b6a759a9d73e8f514fff41fbf27149e914b0c3e723",
    ),
    "en": (
        "English",
        "f16eba4ae7f3d161870ed320676c5088b8fa476c",
        "c80584f2bc2b31d5bada78a1136f9feec7ac49e5e18898db02dea434b5b8f0aa",
    ),
    "es": (
        "Spanish",
        "818a82b8628c9cbec78750c7e83ccba34b9ce22b",
        "48a7b5c7f409100b24eba90c7397e01f6fecaaf3207315a9a1bda029f77e98d3",
    ),
    "fr": (
        "French",
        "c245786cfb3020d43bcfc96215ae531a1b07bcbc",
        "793540702db111d2bfe04f846edddb23e7a2a432294fe17cb612dd795fb0301f",
    ),
    "is": (
        "Icelandic",
        "d72cbdfa9b8dbb55710a1482309e55ea4a6bcc9f",
        "a024997a765ba1c5350f999a421b7faef43f7ebc0412b1378305ab7b91a8df52",
    ),
    "it": (
        "Italian",
        "71d932aa096368331ba2fd9bc906ec8dd853da8e",
        "ad5d302bdfd05194155d9ad43dc54c3cb915076d66b3eb6ef33eca9a11f1372a",
    ),
    "ja": (
        "Japanese",
        "54b1bff9d9fa5c39423647b25b0a124b05c1c01e",
        "5ca56f22fbf184345375a08135f293e4e539b3093d504ea9498c87e175136ef8",
    ),
    "pt": (
        "Portuguese",
        "be08a756d76bd79bf5d4a492dfdc28b46b33e76e",
        "6fb673563b068c0693144aba16c9406f8672ef9d6a7703d8ccf71a44a07df937",
    ),
    "sv": (
        "Swedish",
        "1290a67471931e543b4d2a734829f9177c604e94",
        "4f978396f363c85a9c7ece193327529e4cdbe9ce0f6ad807eb8846e865043fff",
    ),
    "zh": (
        "Chinese",
        "2849afd946a8c01b3e9acdf3e7afa8670cf2777d",
        "e12582af2e2bbc2e27155ca7dc12b6fc4a037dbc716e1f805d67e34ffb2596b3",
    ),
}
_MULTEXT_URL = (
    "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/mte_teip5.zip"
)
_MULTEXT = {
    "mte-oanaHdr.xml": "fc7c6b576f4dc931ce2250c2b112152a7b840573c4c6ccfd3296e537d4be2ef2",
    "oalg-bgen.xml": "3b25098c308d6e57f2bf17dcfa6a931ca768ea073f1a9b67192584ac3575b655",
    "oalg-csen.xml": "ac3619de12bc31b7d47abdada1e24b3363ab06dbc954b2a0ceb98dbb79eea71b",
    "oalg-enet.xml": "3d56e76dcb807766f739ea7691ce58a5354b36eccb614894ab682c01f7f566b9",
    "oalg-enhu.xml": "b90e940c5059dd6cd99a01a052933e35d628f290560702a997bb8ea2a99304c8",
    "oalg-enro.xml": "049336e876e60e78d70ba93ebdd142282edf8f493d6dadbc534ab187fa443854",
    "oalg-ensl.xml": "9a4c92e9907e8df40c4c0120d04a28f628ec9bdeae9462f10c312f6fb605476f",
    "oalg-ensr.xml": "5567a5916e90576b4fd160f73b15e93817d147ca4764a9583afd9af0feca9e47",
    "oana-bg.xml": "4cc901cb202849d7455d3b2d6c790705ff89b52c26a5b298ae664301be6cf3e9",
    "oana-cs.xml": "5aa306d527c857605ae18b31881709e0f751cb63a589c171d5e68c36386e836e",
    "oana-en.xml": "9945dd111dc7931f78da2620355ea7aee7b2194a6c84072d84ae41dfeca09043",
    "oana-et.xml": "b1d91e2580b00a95796703b3b0f96f0ba8109ff6b3cd2e2414ffcd8a184a851e",
    "oana-hu.xml": "70bbe62e1b84805a38c003222714fa326a5f86719fb5475faab481018a09e29e",
    "oana-ro.xml": "1b58d20d675efd4d9d0e447bbf459e358e5f890e71995659c74434f6b80f82bd",
    "oana-sl.xml": "64569c82c175ee7fdf7dc34933f4b1840eb8841bab443dc29eaed9ffba38f82f",
    "oana-sr.xml": "29418a7fad464c351d7e27d1580421c827457a30a2dcb74e27862de166d80cb0",
}


def _parallel_conllu(folder: Path) -> None:
    """Write `parallel/LANG.conllu.gz`: the groups of aligned sentences that every language has."""
    from jaxmuto.text.files import write_text
    from jaxmuto.text.parallel import read_parallel, read_parallel_tags
    from jaxmuto.text.settings import ReadSettings
    from jaxmuto.text.treebank import Treebank

    texts = {path.name[5:7]: path for path in sorted(folder.glob("tei/oana-??.xml.gz"))}
    texts = {"en": texts["en"], **texts}  # The groups take the order of the first language.
    targets = {language: folder / f"parallel/{language}.conllu.gz" for language in texts}
    if all(path.exists() for path in targets.values()):
        return
    reading = texts, ReadSettings(), sorted(folder.glob("tei/oalg-????.xml.gz"))
    words, tags = read_parallel(*reading).sentences, read_parallel_tags(*reading).sentences
    kept = [row for row, group in enumerate(zip(*words.values(), strict=True)) if all(group)]
    ids = [f"1984-{number:04}" for number in range(1, len(kept) + 1)]
    for language, target in targets.items():
        if not target.exists():
            forms = [["_".join(word.split()) for word in words[language][row]] for row in kept]
            conllu = Treebank(ids, forms).to_conllu([tags[language][row] for row in kept])
            write_text(target, conllu)


DATASETS = {
    "pud": Dataset(
        "Parallel Universal Dependencies: 1,000 tagged sentences in 12 languages",
        "CC BY-SA 3.0; Czech, Icelandic and Swedish CC BY-SA 4.0",
        "DFKI, Google and the UD contributors named in each treebank's README",
        "tagging/pud",
        {
            f"{code}.conllu.gz": File(
                f"https://raw.githubusercontent.com/UniversalDependencies/UD_{name}-PUD/{commit}/"
                f"{code}_pud-ud-test.conllu",
                sha256,
            )
            for code, (name, commit, sha256) in _PUD.items()
        },
    ),
    "multext-east": Dataset(
        "MULTEXT-East 4.0: Orwell's 1984, tagged and aligned, in 8 languages",
        "CC BY-NC-SA 4.0, non-commercial; keep the headers in tei/ with any copy",
        "Tomaž Erjavec and the MULTEXT-East annotators and translators named in each header",
        "tagging/multext-east",
        {f"tei/{name}.gz": File(_MULTEXT_URL, sha256, name) for name, sha256 in _MULTEXT.items()},
        _parallel_conllu,
    ),
    "ding": Dataset(
        "Ding: a German-English dictionary",
        "GPL 2 or later",
        "Frank Richter, TU Chemnitz",
        "dictionaries/ding",
        {
            "de-en.txt.gz": File(
                "https://ftp.tu-chemnitz.de/pub/Local/urz/ding/de-en-devel/de-en.txt.gz"
            )
        },
    ),
    "muse": Dataset(
        "MUSE: word pairs from English to German, French and Russian",
        "CC BY-NC 4.0, non-commercial",
        "Conneau, Lample, Ranzato, Denoyer and Jégou (arXiv:1710.04087)",
        "dictionaries/muse",
        {
            f"en-{code}.txt.gz": File(
                f"https://dl.fbaipublicfiles.com/arrival/dictionaries/en-{code}.txt"
            )
            for code in ("de", "fr", "ru")
        },
    ),
}


def data_folder() -> Path | None:
    """The folder that `JAXMUTO_DATA` names."""
    name = os.environ.get(DATA_VARIABLE)
    return typed_path(name) if name else None


def missing(dataset: Dataset, root: Path) -> list[str]:
    """The files that are still to be fetched."""
    return [name for name in dataset.files if not (root / dataset.folder / name).exists()]


def fetch(dataset: Dataset, root: Path) -> Path:
    """Download the files that are missing, check them, and return the data set's folder."""
    from jaxmuto.storage import replacing

    folder = root / dataset.folder
    with tempfile.TemporaryDirectory(prefix="jaxmuto-") as scratch:
        for name in missing(dataset, root):
            file = dataset.files[name]
            contents = _unpacked(_download(file.url, Path(scratch)), file)
            if file.sha256 and hashlib.sha256(contents).hexdigest() != file.sha256:
                raise InputError(f"{name} from {file.url} has the wrong checksum, and is not kept")
            with replacing(folder / name) as path:
                path.write_bytes(gzip.compress(contents, compresslevel=6, mtime=0))
    if dataset.finish:
        dataset.finish(folder)
    return folder


def _download(url: str, scratch: Path) -> Path:
    import pooch

    path = scratch / hashlib.sha256(url.encode()).hexdigest()
    if not path.exists():
        logger.info("downloading %s", url)
        try:
            pooch.HTTPDownloader(timeout=60, chunk_size=2**16)(url, str(path), None)
        except OSError as error:  # The errors of requests are of this class too.
            response = getattr(error, "response", None)
            reason = error.strerror or "the connection failed"
            reason = reason if response is None else f"HTTP {response.status_code}"
            raise InputError(f"cannot download {url}: {reason}") from None
    return path


def _unpacked(download: Path, file: File) -> bytes:
    try:
        if file.member:
            with zipfile.ZipFile(download) as archive:
                names = {Path(name).name: name for name in archive.namelist()}
                return archive.read(names[file.member])
        contents = download.read_bytes()
        return gzip.decompress(contents) if file.url.endswith(".gz") else contents
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
        raise InputError(f"{file.url} is not the archive that was expected ({error})") from None
