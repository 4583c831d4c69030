import hashlib
from collections import Counter

import numpy as np
import pytest

from sitecensus.pipeline.features import bags
from sitecensus.pipeline.features.site_names import NameSplitter
from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.features.terms import term_hash
from sitecensus.pipeline.features.word_table import FOLDER, MAX_WORDS, read_sites, read_texts
from tests.planted import site_of_texts

FOOTBALL = "The striker scored two goals in the football match"
DOGS = "Food and training for your dog or puppy"
ABROAD = {
    "Die Fußballmannschaft hat das Spiel mit zwei Toren gewonnen": FOOTBALL,
    "El equipo de fútbol ganó el partido con dos goles": FOOTBALL,
    "サッカー日本代表の試合結果と選手のニュース": FOOTBALL,
    "Корм и дрессировка для вашей собаки или щенка": DOGS,
    "강아지를 위한 사료와 훈련": DOGS,
}


def test_the_table_that_stored_models_refer_to_is_unchanged():
    content = b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.npy")))
    assert hashlib.sha256(content).hexdigest()[:16] == "3a5eabbc3a4adb5b"


def test_a_vector_is_the_weighted_sum_of_its_words():
    words = ["rose", "roses", "tulip", "the", "xqzzyv"]
    entries, vectors = (np.load(FOLDER / f"{name}.npy") for name in ("english", "vectors"))
    total = np.zeros(vectors.shape[1])
    for term, count in Counter(map(term_hash, words)).items():
        for row in np.flatnonzero(entries["hash"] == term):
            total += count**0.5 * float(entries["weight"][row]) * vectors[row]
    read = read_texts([" ".join(words)])
    np.testing.assert_allclose(read.vectors[0], total / np.linalg.norm(total), atol=1e-5)
    assert read.known_share[0] == pytest.approx(0.8)


@pytest.mark.parametrize("text", ABROAD)
def test_other_languages_are_read_as_english(text):
    read = read_texts([text, FOOTBALL, DOGS])
    assert read.foreign.tolist() == [True, False, False]
    near = dict(zip((FOOTBALL, DOGS), read.vectors[1:] @ read.vectors[0], strict=True))
    assert near.pop(ABROAD[text]) > 0.3 + near.popitem()[1]


def test_a_foreign_looking_name_does_not_make_a_title_foreign():
    assert not read_texts(["Power BI", "Dragon Quest", "T E X T F I L E S"]).foreign.any()


def test_sites_are_read_as_texts_are_in_batches_of_any_size(monkeypatch):
    texts = [FOOTBALL, "", *ABROAD, "xqzzyv", DOGS]
    whole = read_texts(texts)
    monkeypatch.setattr(bags, "_BATCH_ENTRIES", 12)
    sites = read_sites(site_of_texts("a.test", text) for text in texts)
    np.testing.assert_allclose(sites.vectors, whole.vectors, atol=1e-3)
    assert sites.foreign.tolist() == whole.foreign.tolist()
    assert not whole.vectors[[1, -2]].any()
    assert read_texts([]).vectors.shape == read_sites([]).vectors.shape == (0, 256)


def test_a_long_text_keeps_its_weightiest_words():
    everything = " ".join(subject.description for subject in load_subjects().rows[:60])
    read = read_texts([everything + " accordion" * 50])
    assert read.words.nnz == MAX_WORDS
    assert read.words.argmax() == read_texts(["accordion"]).words.indices[0]


def test_subjects_are_found_and_marked():
    texts = [DOGS, "Online casino bonuses, slot machines, roulette and blackjack", "xqzzyv"]
    dogs, casino, nothing = load_subjects().nearest(read_texts(texts).vectors)
    assert dogs[0].subject.category.startswith("Pets") and not dogs[0].subject.sensitive
    assert casino[0].subject.sensitive == "gambling"
    assert nothing == []


def test_names_are_cut_into_known_words():
    splitter = NameSplitter(["this crafty home", "his craft, this home", "crafty craft, his"])
    assert splitter.split("thiscraftyhome.co.uk") == "this crafty home"
    assert splitter.split("24-homexqz.com") == "home xqz"
