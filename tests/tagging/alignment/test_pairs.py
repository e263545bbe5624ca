import numpy as np
import pytest
from jax.sharding import Mesh

from experiments.benchmarks.alignment import HEADLINE, gold_scores, ours, xl_wa
from jaxmuto.errors import InputError
from jaxmuto.sampling import devices
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.alignment import agreement, pairs
from jaxmuto.tagging.alignment.pairs import align, align_all, align_pair
from jaxmuto.tagging.alignment.scores import alignment_scores
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.text.parallel import ParallelText

DEFAULTS = AlignSettings()


def cipher(sentences, order, seed=0, types=150, distinct=True):
    """Sentences, their word-for-word translations in another `order`, and the true links."""
    rng = np.random.default_rng(seed)
    translation = np.random.default_rng(0).permutation(types)
    first, second, links = [], [], []
    for sentence in range(sentences):
        words = rng.choice(types, rng.integers(3, 15), replace=not distinct)
        places = order(rng, len(words))
        first.append([f"a{word}" for word in words])
        second.append([f"b{word}" for word in translation[words[places]]])
        links += [(sentence, i, j) for j, i in enumerate(places)]
    return first, second, links


def same(rng, length):
    return np.arange(length)


def backwards(rng, length):
    return np.arange(length)[::-1]


def shuffled(rng, length):
    return rng.permutation(length)


@pytest.mark.parametrize("order", [same, backwards, shuffled])
def test_a_cipher_is_solved_in_any_word_order(order):
    first, second, gold = cipher(300, order)
    links = align_pair(first, second, DEFAULTS)
    assert alignment_scores(links, gold).error_rate < 0.01
    assert links.dtype == np.int32
    assert links.tolist() == sorted(links.tolist())


def test_the_hmm_tells_repeated_words_apart_where_model_one_cannot():
    first, second, gold = cipher(400, backwards, types=40, distinct=False)
    hmm, model_one = (
        alignment_scores(align_pair(first, second, settings), gold).error_rate
        for settings in (DEFAULTS, AlignSettings(hmm_rounds=0))
    )
    assert hmm < 0.01 < 0.05 < model_one


def test_names_seen_once_are_linked_by_spelling_across_scripts():
    first, second, _ = cipher(200, shuffled)
    first, second = [["Moskva", "Berlin"], *first], [["Берлин", "Москва"], *second]
    links = align_pair(first, second, DEFAULTS)
    assert links[links[:, 0] == 0, 1:].tolist() == [[0, 1], [1, 0]]


def test_a_sentence_a_thousand_times_longer_is_aligned_to_its_end_though_it_drifts():
    first, second, _ = cipher(200, same)
    one, other, _ = cipher(1000, same, seed=1)
    long_first, long_second, gold = [], [], []
    for number, (a, b) in enumerate(zip(one, other, strict=True)):
        gold += [(200, len(long_first) + k, len(long_second) + k) for k in range(len(a) + 1)]
        # Untranslated words, early on one side and late on the other, push it 250 off the diagonal.
        extra = ["um"] * (number % 2)
        long_first += [*a, f"{number}th", *extra * (number < 500)]
        long_second += [*b, f"{number}th", *extra * (number >= 500)]
    links = align_pair([*first, long_first], [*second, long_second], DEFAULTS)
    assert alignment_scores(links, gold).recall > 0.97


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([], [], []),
        ([[], ["a"]], [["x"], []], []),
        ([[], ["a"]], [["y"], ["x"]], [[1, 0, 0]]),
        ([["a", "b", "c"]], [["x", "y", "z"]], [[0, 0, 0], [0, 1, 1], [0, 2, 2]]),
        ([["\u200b"]], [["🙂" * 999]], [[0, 0, 0]]),
    ],
)
def test_tiny_corpora_and_missing_sentences(first, second, expected):
    links = align_pair(first, second, DEFAULTS)
    assert links.shape == (len(expected), 3)
    assert links.tolist() == expected


def test_one_to_one_keeps_the_best_link_of_each_word():
    first, second, _ = cipher(100, same)
    doubled = [[word for word in sentence[:9] for _ in range(2)] for sentence in second]
    every = align_pair(first, doubled, DEFAULTS)
    best = align_pair(first, doubled, AlignSettings(one_to_one=True))
    assert len(np.unique(every[:, :2], axis=0)) < len(every)
    assert len(np.unique(best[:, :2], axis=0)) == len(np.unique(best[:, ::2], axis=0)) == len(best)
    assert alignment_scores(best, every).precision == 1


@pytest.fixture(scope="module")
def three_languages():
    first, second, gold = cipher(700, shuffled, distinct=False)
    third = [sentence if number % 2 else [] for number, sentence in enumerate(first)]
    ids = [str(number) for number in range(len(first))]
    return ParallelText(ids, {"xx": first, "yy": second, "zz": third}), gold


def test_every_pair_is_aligned_and_the_same_on_one_device_as_on_all(three_languages):
    text, gold = three_languages
    mesh = device_mesh()
    links = align_all(text, mesh)
    assert list(links) == [("xx", "yy"), ("xx", "zz"), ("yy", "zz")]
    assert alignment_scores(links["xx", "yy"], gold).error_rate < 0.05
    assert (links["yy", "zz"][:, 0] % 2 == 1).all()
    np.testing.assert_equal(align_all(text, Mesh(mesh.devices[:1], (SHARDS,))), links)


def test_an_accelerators_tiles_give_the_same_links(three_languages, monkeypatch):
    text, mesh = three_languages[0], device_mesh("cpu")
    links = align_all(text, mesh)
    for module in (pairs, agreement):
        monkeypatch.setattr(module, "platform", lambda _: "gpu")
    for pair, found in align_all(text, mesh).items():
        assert alignment_scores(found, links[pair]).error_rate < 1e-3


def test_one_language_has_no_pairs():
    assert align_all(ParallelText(["1"], {"en": [["a"]]}), device_mesh()) == {}


def test_a_resumed_job_reads_its_links_back(three_languages, tmp_path, monkeypatch):
    text, monitor = three_languages[0], Monitor(progress=False, checkpoints=tmp_path)
    links = align_all(text, device_mesh(), monitor)
    monkeypatch.delattr(pairs, "Training")
    np.testing.assert_equal(align_all(text, device_mesh(), monitor), links)


def test_raw_chinese_is_split_aligned_and_saved(tmp_path):
    # Model-written sentences.
    (tmp_path / "en.txt").write_text("I like music.\n\nWe like Beijing.\n", encoding="utf-8")
    alignment = align({"en": tmp_path / "en.txt", "zh": ["我喜欢音乐。", "你好", "我们喜欢北京。"]})
    alignment.save(tmp_path / "links")
    alignment.save_words(tmp_path / "words")
    assert (tmp_path / "links").read_text() == "0-0 1-1 2-2 3-3\n\n0-0 1-1 2-2 3-3\n"
    words = (tmp_path / "words").read_text(encoding="utf-8").splitlines()
    assert words[0] == "I like music . ||| 我 喜欢 音乐 。"


def test_bad_input_is_refused_by_name(monkeypatch):
    with pytest.raises(InputError, match="exactly two languages, not 1"):
        align({"en": ["a"]})
    with pytest.raises(InputError, match="did you mean 'threshold'"):
        align({"en": ["a"], "de": ["b"]}, treshold=0.5)
    with pytest.raises(InputError, match="1 sentences with 2"):
        align_pair([["a"]], [["b"], ["c"]], DEFAULTS)
    monkeypatch.setattr(devices, "memory_limit", lambda: 100)
    with pytest.raises(InputError, match="lower the number of sentences"):
        align_pair([["a"] * 9], [["b"] * 9], DEFAULTS)


def test_the_error_rate_on_xl_wa(real_data):
    errors = [gold_scores(ours, *xl_wa(real_data, language)).error_rate for language in HEADLINE]
    assert np.mean(errors) <= 0.28
