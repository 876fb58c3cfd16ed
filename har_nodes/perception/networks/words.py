"""The image-text encoder's text side. It is large, so it runs in a short-lived process, once a text."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.perception.networks import runtimes, weights
from har_nodes.perception.networks.weights import EMBEDDING_SIZE, TEXT_TOKENS


def embed_words(texts: Sequence[str], weights_path: Path | None = None) -> np.ndarray:
    """Return the (N, 768) unit vectors of texts in any language. The first 63 tokens of each count."""
    folder = weights.weights_folder(weights_path)
    cache = storage.home() / "cache" / f"words-{weights.describe(folder, 'encoder').id}"
    paths = {
        text: cache / f"{hashlib.sha256(json.dumps(text).encode()).hexdigest()[:32]}.npy" for text in texts
    }
    vectors = {}
    for text, path in paths.items():
        with suppress(OSError, ValueError, EOFError):
            vectors[text] = np.load(path).reshape(EMBEDDING_SIZE)
    if new := [text for text in paths if text not in vectors]:
        for text, vector in zip(new, _in_a_process(new, folder), strict=True):
            vectors[text] = vector
            with suppress(HarError), storage.replacing(paths[text]) as scratch:
                np.save(scratch, vector)
    return np.array([vectors[text] for text in texts], np.float32).reshape(-1, EMBEDDING_SIZE)


def embed_phrases(phrases: Sequence[str], weights_path: Path | None = None) -> np.ndarray:
    """Embed what a person does. Descriptions are weighed against the starter's phrases: both read alike."""
    return embed_words([f"a photo of a person {phrase.rstrip('.')}." for phrase in phrases], weights_path)


def _in_a_process(texts: Sequence[str], folder: Path) -> np.ndarray:
    command = [sys.executable, "-m", __name__, str(folder)]
    done = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
        raise HarError(f"the encoder could not read the words: {cause}")
    return np.array(json.loads(done.stdout), np.float32)


def _embed(texts: Sequence[str], folder: Path) -> list[list[float]]:
    import sentencepiece

    tokenizer = sentencepiece.SentencePieceProcessor(str(folder / weights.TOKENIZER))
    table = np.load(folder / weights.TOKEN_TABLE, mmap_mode="r")
    run = runtimes.load(folder / weights.TEXT_TOWER, runtimes.RuntimeSettings(runtime="onnxruntime"))
    vectors = []
    for text in texts:
        tokens = [*tokenizer.encode(text.lower())[: TEXT_TOKENS - 1], tokenizer.eos_id()]
        tokens += [tokenizer.pad_id()] * (TEXT_TOKENS - len(tokens))
        vector = run(table[tokens].astype(np.float32))[0][0]
        vectors.append((vector / np.linalg.norm(vector)).tolist())
    return vectors


if __name__ == "__main__":
    json.dump(_embed(json.load(sys.stdin), Path(sys.argv[1])), sys.stdout)
