import csv
import json
import tomllib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import jaxmuto as package
from jaxmuto.cli.terminal import plain, show_table
from jaxmuto.cli.topics import show_topics
from jaxmuto.text.lexicon import lexicon_counts, read_lexicon


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def test_a_topic_run_holds_the_documented_files(here):
    run = here / "topics-run"
    assert {path.name for path in run.iterdir()} == {
        *("model.npz", "config.toml", "versions.json", "metrics.json", "run.json"),
        *("matching.tsv", "documents.tsv", "topics.tsv", "summary.tsv", "metadata.tsv"),
        "report.html",
    }
    header, *pairs = table(run / "matching.tsv")
    scores = [float(row[2]) for row in pairs]
    assert header == ["en", "de", "score"] and scores == sorted(scores, reverse=True)
    header, *rows = table(run / "documents.tsv")
    assert header == ["language", "id", *(f"topic_{n}" for n in range(8))]
    assert [row[:2] for row in rows] == [
        [x, f"{x}-{n}"] for x in ("en", "de") for n in range(1, 101)
    ]
    np.testing.assert_allclose(np.array(rows)[:, 2:].astype(float).sum(axis=1), 1, atol=1e-5)
    model = package.load(run)
    assert table(run / "topics.tsv")[1][:4] == ["0", "1", *model.top_pairs(0)[0][0]]
    assert json.loads((run / "metrics.json").read_text())["chains"]["verdict"]
    assert json.loads((run / "versions.json").read_text())["jaxmuto"] == package.__version__


@pytest.mark.parametrize("run", ["topics-run", "tags-run"])
def test_the_resolved_config_is_the_same_job(run, here, workspace, jaxmuto):
    assert tomllib.loads((here / run / "config.toml").read_text())["format"] == "auto"
    assert "0 done, 1 skipped" in jaxmuto(f"run {run}/config.toml --out {run}").out


def test_infer_gives_the_training_documents_their_shares(here, jaxmuto):
    assert jaxmuto("topics infer --out new.tsv topics-run en=en.jsonl de=de.jsonl").status == 0
    new, stored = np.array(table("new.tsv")), np.array(table("topics-run/documents.tsv"))
    assert (new[0] == stored[0]).all() and (new[:, :2] == stored[:, :2]).all()
    # An accelerator's compiler may order a sum differently each time that it runs.
    rounding = 0 if jax.default_backend() == "cpu" else 1e-5
    np.testing.assert_allclose(new[1:, 2:].astype(float), stored[1:, 2:].astype(float), rounding)


def test_search_ranks_from_one(here, jaxmuto):
    line = "topics search topics-run de=new.de.txt --top 3 de=de.jsonl --out hits.tsv"
    assert jaxmuto(line).status == 0
    header, *rows = table("hits.tsv")
    assert header == ["query", "rank", "id", "score"] and len(rows) == 15
    assert [row[:3] for row in rows[::3]] == [[str(n), "1", f"de-{n}"] for n in range(1, 6)]
    typed = jaxmuto("topics search topics-run de=de.jsonl --query 'en=planet astronaut' --top 2")
    assert typed.out.count("planet astronaut") == 2


def test_show_and_translate(here, jaxmuto):
    model = package.load("topics-run")
    assert ":".join(model.top_pairs(7)[0][0]) in jaxmuto("topics show topics-run").out
    assert model.top_documents(2, "de")[0][0] in jaxmuto("topics show topics-run 2").out
    assert jaxmuto("topics translate topics-run de=Planet --out words.tsv").status == 0
    assert table("words.tsv")[1][:4] == ["Planet", "en", "1", "planet"]
    assert jaxmuto("topics show topics-run 8").refused("no topic 8")
    assert jaxmuto("topics translate topics-run en=qqq").refused("'qqq'")


def test_topics_evaluate(here, jaxmuto):
    line = "topics evaluate topics-run en=en.jsonl de=de.jsonl --gold dictionary.tsv --out f.json"
    assert "coherence" in jaxmuto(line).out
    gold, matching = table("dictionary.tsv"), table("topics-run/matching.tsv")[1:]
    right = 100 * np.mean([row[:2] in gold for row in matching])
    assert json.loads(Path("f.json").read_text())["translation_accuracy"] == pytest.approx(right)


def test_apply_changes_column_four_alone_and_evaluate_scores_it(here, jaxmuto):
    assert jaxmuto("tags apply tags-run de=de.conllu --out new.conllu").status == 0
    gold, new = table("de.conllu"), table("new.conllu")[: len(table("de.conllu"))]
    assert [row[:3] + row[4:] for row in gold] == [row[:3] + row[4:] for row in new]
    scored = [a[3] == b[3] for a, b in zip(gold, new, strict=True) if a[3:4] not in ([], ["PUNCT"])]
    assert jaxmuto("tags evaluate tags-run de=de.conllu --out f.json").status == 0
    assert json.loads(Path("f.json").read_text())["accuracy"] == pytest.approx(
        100 * np.mean(scored)
    )
    assert np.mean(scored) > 0.8
    every = json.loads(jaxmuto("tags evaluate tags-run de=de.conllu --punctuation --out -").out)
    assert every["tokens"] == sum(len(row) == 10 for row in gold) > len(scored)


def test_lexicon(here, jaxmuto):
    assert jaxmuto("tags lexicon en=en.conllu --min-count 6 --no-counts --out new.tsv").status == 0
    assert table("new.tsv") == table("en.lexicon.tsv")
    assert jaxmuto("tags lexicon en=en.conllu --out counted.tsv").status == 0
    tags = Counter(row[3] for row in table("en.conllu") if len(row) == 10)
    assert (
        sum(map(Counter, lexicon_counts(read_lexicon("counted.tsv", "en")).values()), Counter())
        == tags
    )
    assert jaxmuto("tags lexicon en=en.txt --out other.tsv").refused("tag")


def test_links_from_align_serve_a_fit(here, jaxmuto):
    assert jaxmuto("align en=en.txt de=de.txt --tokenized --out links --words words").status == 0
    assert len(table("links")) == len(table("words")) == 150
    assert jaxmuto("align words --tokenized --out -").out == Path("links").read_text()
    ended = jaxmuto(
        "tags fit en=en.conllu de=de.conllu --tagged en=en.conllu --links en,de=links --out new "
        "--gold de=de.conllu --sweeps 10"
    )
    assert ended.status == 0 and "accuracy" in ended.out
    assert json.loads(Path("new/metrics.json").read_text())["score"]["accuracy"] > 70


def test_suggested_sentences_go_back_into_a_fit(here, jaxmuto, monkeypatch):
    assert jaxmuto("tags suggest tags-run de=de.txt --count 3 --out few.conllu").status == 0
    assert Path("few.conllu").read_text().count("# sent_id") == 3
    tagger, given = package.load("tags-run"), {}
    monkeypatch.setattr(package.Tagger, "fit", lambda *_, **own: given.update(own) or tagger)
    files = (
        "--tagged de=few.conllu --tagged en=en.conllu --tagged de=de.conllu --unaligned de=de.txt"
    )
    assert jaxmuto(f"tags fit {files} --gold en=en.conllu --out new").status == 0
    assert given["tagged"] == {
        "de": (Path("few.conllu"), Path("de.conllu")),
        "en": (Path("en.conllu"),),
    }
    assert given["unaligned"] == {"de": (Path("de.txt"),)}
    assert "0 done, 1 skipped" in jaxmuto("run new/config.toml --out new").out
    Path("few.conllu").write_text("")
    assert jaxmuto("run new/config.toml --out new").refused("other settings or inputs")


def test_a_saved_model_gets_its_run_folder_and_report_back(here, jaxmuto, contents):
    for run in ("topics-run", "tags-run"):
        package.save_run(package.load(run), f"{run}-copy")
        unnamed = {"report.html": None}  # A model does not know the names of its texts.
        assert contents(here / f"{run}-copy") | unnamed == contents(here / run) | unnamed
        assert Path(f"{run}-copy/report.html").stat().st_size
        assert jaxmuto(f"export {run}/model.npz --to report --out {run}.html").status == 0
        assert Path(f"{run}.html").read_bytes() == Path(run, "report.html").read_bytes()
    with pytest.raises(package.InputError, match="finished run"):
        package.save_run(package.load("tags-run"), "topics-run")


def test_a_run_tabulates_the_sites_of_a_users_priors(here):
    from jaxmuto.sampling.sites import SiteDraws

    tagger, draws = package.load("tags-run"), np.ones((2, 3, 1)) * [1.0, 3.0]
    tagger.site_draws = SiteDraws({"strength": draws}, np.zeros((2, 3), bool), {})
    package.save_run(tagger, "new")
    rows = [row[:2] for row in table("new/sites.tsv")]
    assert rows == [["site", "mean"], ["strength[0]", "1.0"], ["strength[1]", "3.0"]]
    package.save_run(package.load("tags-run"), "new", overwrite=True)
    assert not Path("new/sites.tsv").exists()


def test_users_text_stays_text_in_the_terminal(capsys):
    show_table(["[bold]word"], [["[/red] :smile: \x1b[2J\x07\u202e\n=1+1"]])
    header, _, row = capsys.readouterr().out.splitlines()
    assert (header, row) == ("[bold]word", r"[/red] :smile: \x1b[2J\x07\u202e\n=1+1")
    assert plain("میخواهم\u200c हिन्दी") == "میخواهم\u200c हिन्दी"


def test_the_demo_recovers_what_was_planted(jaxmuto, tmp_path):
    from jaxmuto.runs.demo import PLANTED_PAIRS

    ended = jaxmuto(f"demo --out {tmp_path}")
    assert ended.status == 0 and "synthetic" in ended.out
    topics, tags, baseline = (
        json.loads((tmp_path / run / "metrics.json").read_text())["score"]
        for run in ("topics", "tags", "tags-baseline")
    )
    found = topics["planted_pairs_found"]
    assert found > 70 and f"{found:.0f}% of the {PLANTED_PAIRS}" in ended.out
    assert found * PLANTED_PAIRS / 100 == pytest.approx(round(found * PLANTED_PAIRS / 100))
    assert tags["accuracy"] > baseline["accuracy"]


@pytest.fixture
def one_table(here):
    """The workspace's documents in one CSV file, German first, with a column of metadata."""
    with Path("all.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "lang", "text", "year"])
        for language in ("de", "en"):
            for line in Path(f"{language}.jsonl").read_text("utf-8").splitlines():
                record = json.loads(line)
                writer.writerow([record["id"], language, record["text"], len(record["text"]) % 7])
    return "all.csv --language-column lang"


def test_one_table_gives_the_fit_of_a_file_for_each_language(one_table, jaxmuto):
    settings = "--topics 8 --pairs 80 --rounds 2 --no-lemmas --chains 2 --sweeps 30"
    ended = jaxmuto(f"topics fit {one_table} --table-languages en,de {settings} --out new")
    assert ended.status == 0 and table("new/matching.tsv") == table("topics-run/matching.tsv")
    assert "0 done, 1 skipped" in jaxmuto("run new/config.toml --out new").out
    assert jaxmuto(f"topics infer new {one_table} --out new.tsv").status == 0
    assert [row[0] for row in table("new.tsv")[1::100]] == ["de", "en"]
    assert jaxmuto("topics fit all.csv --out other").refused("--language-column")
    assert jaxmuto(f"topics fit {one_table} --table-languages en,fr --out other").refused("'fr'")


def test_effects_writes_a_table_and_a_plot(one_table, jaxmuto):
    line = f"topics effects topics-run {one_table} --formula 'language + year'"
    assert jaxmuto(f"{line} --out e.tsv").status == 0
    header, *rows = table("e.tsv")
    assert header == ["topic", "term", "estimate", "low", "high"] and len(rows) == 16
    assert "year" in {row[1] for row in rows} and Path("e.plot.png").stat().st_size
    Path("f.plot.png").write_text("mine")
    assert jaxmuto(f"{line} --out f.tsv").status == 0 and Path("f.plot.png").read_text() == "mine"
    assert jaxmuto(f"{line} --out g.tsv --plot g.doc").refused(".pdf")


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("topics infer topics-run/model.npz de={} --out {}", "new.de.txt"),
        ("topics evaluate topics-run de={} --out {}", "new.de.txt"),
        ("tags apply tags-run/model.npz de={} --out {}", "de.conllu"),
        ("tags lexicon de={} --out {}", "de.conllu"),
    ],
)
def test_a_dash_is_standard_input_or_output(line, source, here, jaxmuto, monkeypatch):
    assert jaxmuto(line.format(source, "./-")).status == 0
    with Path(source).open(encoding="utf-8") as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert jaxmuto(line.format("-", "-")).out == Path("-").read_text("utf-8")


def test_a_config_from_standard_input(here, jaxmuto, monkeypatch):
    with Path("both.toml").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert jaxmuto("run - --dry-run --shard 2/2").out == "tags-run\n"


def test_a_pair_that_lacks_a_language_keeps_its_place(capsys):
    pairs = [(("dog", "", "chien"), 0.5), (("", "Mond", ""), 0.5)]
    verdict = SimpleNamespace(status="shared", languages=["en", "fr"])
    show_topics(
        SimpleNamespace(
            languages=["en", "de", "fr"],
            sharing=[verdict],
            topic_names=["pets"],
            top_pairs=lambda *_: pairs,
        ),
        [0],
        2,
    )
    assert "0 pets   shared (en, fr)   dog:–:chien  –:Mond:–" in capsys.readouterr().out
