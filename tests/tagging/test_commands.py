from pathlib import Path

import pytest

from jaxmuto.cli.main import main

RUN = str(Path(__file__).parent / "format-1")
GERMAN = """Der Hund und die Katze sind nicht mit uns auf das Land gefahren, weil sie müde waren.
Wir haben aber auch einen Vogel, der sich immer über eine Reise freut, wenn sie nach Hause führt.
Oder wird er doch schon durch diese Fahrt gegen seinen Willen von dem Fenster zum Tisch fliegen?
"""


@pytest.mark.parametrize("command", ["apply", "suggest"])
def test_new_text_of_another_language_is_refused(command, tmp_path, capsys):
    text, out = tmp_path / "text.txt", tmp_path / "out.conllu"
    text.write_text(GERMAN, "utf-8")
    assert main(["tags", command, RUN, f"en={text}", "--out", str(out)]) == 1
    assert "looks like German" in capsys.readouterr().err and not out.exists()
