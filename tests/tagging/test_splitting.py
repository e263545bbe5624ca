from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.inputs.splitting import Splitter
from jaxmuto.text.conllu import MultiwordToken
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import Treebank, read_sentences


def treebank(*sentences):
    """`au=à+le` is a contraction."""
    forms, ranges = [], []
    for sentence in sentences:
        forms.append([])
        ranges.append([])
        for token in sentence.split():
            form, _, parts = token.partition("=")
            if parts:
                start = len(forms[-1])
                ranges[-1].append(MultiwordToken(start, start + parts.count("+") + 1, form))
            forms[-1] += parts.split("+") if parts else [form]
    return Treebank(list(map(str, range(len(forms)))), forms, ranges=ranges)


FRENCH = Splitter.learn(
    "fr", [treebank(*["fin des=de+les jours au=à+le port"] * 3, *["avec des amis"] * 2)]
)
ENGLISH = Splitter.learn("en", [treebank(*["a well - known fact is n't"] * 3, "an e-mail")])


def split(splitter, text):
    return splitter.split(read_sentences([text], splitter.language, ReadSettings()))


def test_contractions_are_split_as_the_treebank_does_and_get_range_lines():
    found = split(FRENCH, "Au bord des eaux, avec des fleurs.")
    assert " ".join(found.forms[0]) == "À le bord de les eaux , avec des fleurs ."
    lines = found.to_conllu([["X"] * 11]).splitlines()
    assert lines[1] == "# text = Au bord des eaux, avec des fleurs."
    assert [line.split("\t")[:2] for line in lines[2:5]] == [["1-2", "Au"], ["1", "À"], ["2", "le"]]


def test_a_new_verb_loses_its_clitic_where_few_other_words_end_so():
    verbs = "amarlo=amar+lo usarlo=usar+lo tomarlo=tomar+lo cielo"
    found = split(Splitter.learn("es", [treebank(verbs)]), "Cantarlo al suelo")
    assert found.forms == [["Cantar", "lo", "al", "suelo"]]
    assert found.ranges == [[MultiwordToken(0, 2, "Cantarlo")]]


def test_hyphens_and_clitics_follow_the_treebank_and_its_exceptions():
    text = "Don’t e-mail half-baked plans"
    assert split(ENGLISH, text).forms == [["Do", "n’t", "e-mail", "half", "-", "baked", "plans"]]
    assert split(ENGLISH, text).ranges is None
    assert split(FRENCH, "arc-en-ciel").forms == [["arc-en-ciel"]]


def test_words_that_were_given_as_words_stay_and_raw_text_teaches_nothing():
    words = read_sentences([["au", "port"]], "fr", ReadSettings())
    assert FRENCH.split(words) == words
    raw = read_sentences(["a well - known fact"] * 9, "en", ReadSettings())
    assert Splitter.learn("en", [raw]) == Splitter("en")


@given(st.lists(st.sampled_from(["au", "Des", "n't", "isn't", "a-b", "İ-", "avec", " ", "'", "."])))
def test_the_tokens_always_spell_the_text(pieces):
    for splitter in (FRENCH, ENGLISH):
        found = split(splitter, text := "".join(pieces))
        tokens = list(found.forms[0])
        for start, stop, form in reversed(found.ranges[0] if found.ranges else []):
            tokens[start:stop] = [form]
        assert "".join(tokens) == text.replace(" ", "") and all(tokens)
