"""SigLIP 2 as we export and run it: its picture side, and its text side in a process of its own."""

import subprocess

import numpy as np
import pytest
from scenes.footage import WHITE_COAT

from har_nodes.errors import HarError
from har_nodes.perception.networks import runtimes, siglip
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import ENCODER, TEXT_TOWER
from har_nodes.perception.networks.words import embed_words
from har_nodes.perception.objects import ObjectSettings

BUS = np.s_[130:440]
TEXTS = [
    "a photo of a bus",
    "a man in a white coat",
    "a bowl of soup",
    "Ein Foto von einem Bus",
    "A Photo Of A BUS",
]


@pytest.fixture(scope="module")
def encoder(encoder_weights):
    return load_encoder(encoder_weights, RuntimeSettings())


@pytest.fixture(scope="module")
def words(encoder_weights, tmp_path_factory):
    """The texts' vectors, and the home that keeps them."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HAR_HOME", str(home := tmp_path_factory.mktemp("home")))
        return embed_words([*TEXTS, "bus " * 500], encoder_weights), home


def test_pictures_find_their_words_in_any_language_and_case(encoder, words, person_photo):
    pictures = np.array([encoder.embed(person_photo[part]) for part in (BUS, WHITE_COAT)])
    vectors = words[0]
    assert (pictures @ vectors[:3].T).argmax(axis=1).tolist() == [0, 1]
    assert (pictures[0] @ vectors[[3, 1, 2]].T).argmax() == 0
    np.testing.assert_array_equal(vectors[4], vectors[0])
    np.testing.assert_allclose(np.linalg.norm([*pictures, *vectors], axis=1), 1, atol=1e-5)


def test_integers_give_nearly_the_vector_of_floats(encoder, encoder_weights, person_photo):
    square = person_photo[200:424, :224]
    floats = runtimes.load(encoder_weights / ENCODER, RuntimeSettings(runtime="onnxruntime"))
    (expected,) = floats(square[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1)[0]
    detailed, quick = (
        encoder.embed(square, flag) @ expected / np.linalg.norm(expected) for flag in (True, False)
    )
    assert detailed > 0.98
    assert detailed > quick > 0.95


def test_merging_tokens_that_are_alike_changes_nothing(tmp_path):
    random = np.random.default_rng(0)
    kinds = random.normal(size=(12, 768))
    tokens = kinds[random.choice(12, 196, p=np.arange(1, 13) / 78)] + random.normal(0, 1e-2, (196, 768))
    query, layer = (
        random.normal(size=(1, 768)).astype(np.float32),
        {"weight": np.eye(768), "bias": np.zeros(768)},
    )

    def pooled(*counts):
        graph, x = siglip._Graph(lambda name: layer[name.rpartition(".")[2]].astype(np.float32), ""), "input"
        for turn in range(len(counts)):
            _, attention = graph.attention(graph.node("Mul", x, 0.1), x, x, "")
            x = graph.merged(x, x, attention, turn)
        graph.save(tmp_path / "pool.onnx", tokens.shape, graph.attention(query, x, x, "")[0])
        run = runtimes.load(tmp_path / "pool.onnx", RuntimeSettings(runtime="onnxruntime"))
        return run(tokens.astype(np.float32), np.array([*counts, 0, 0, 0, 0][:4]))[0]

    np.testing.assert_allclose(pooled(50, 12), pooled(), atol=0.03)
    assert np.abs(pooled(6) - pooled()).max() > 0.3


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3)])
def test_any_crop_has_a_vector(encoder, shape):
    assert np.isfinite(encoder.embed(np.zeros(shape, np.uint8))).sum() == 768


def test_one_process_loads_the_network_once(encoder, encoder_weights):
    assert load_encoder(encoder_weights, ObjectSettings()) is encoder


def test_known_words_start_no_process(words, encoder_weights, monkeypatch):
    monkeypatch.setenv("HAR_HOME", str(words[1]))
    monkeypatch.delattr(subprocess, "run")
    np.testing.assert_array_equal(embed_words(TEXTS[::-1], encoder_weights), words[0][: len(TEXTS)][::-1])


def test_damaged_text_side_names_the_command_that_mends_it(encoder_weights, tmp_path):
    for path in encoder_weights.glob("encoder*"):
        if path.name != TEXT_TOWER:
            (tmp_path / path.name).symlink_to(path.resolve())
    (tmp_path / TEXT_TOWER).write_bytes(b"cut off")
    with pytest.raises(HarError, match="is damaged: run `har models download --only encoder"):
        embed_words(["a cup"], tmp_path)


def test_missing_encoder_names_the_command_that_gets_it(weights):
    for use in (lambda: load_encoder(weights, RuntimeSettings()), lambda: embed_words(["a cup"], weights)):
        with pytest.raises(HarError, match="har models download --only encoder"):
            use()
