"""Rebuilds har_nodes/data/counter_words.npz, after a change to the phrases of naming/vocabulary.py."""

from collections.abc import Sequence

import numpy as np

from har_nodes import storage
from har_nodes.counter.naming.vocabulary import BUNDLED_VECTORS, Vocabulary, with_bundled_vectors
from har_nodes.perception.networks.weights import describe, detector_classes, weights_folder
from har_nodes.perception.networks.words import embed_words
from har_nodes.recipes.book import RecipeBook


def embed_and_store(texts: Sequence[str]) -> np.ndarray:
    encoder_id = describe(weights_folder(None), "encoder").id
    vectors = with_bundled_vectors(embed_words, encoder_id)(texts)
    facts = {"encoder": encoder_id, "texts": texts}
    storage.save_arrays(BUNDLED_VECTORS, "words", 1, facts, {"vectors": vectors.astype(np.float16)})
    return vectors


if __name__ == "__main__":
    Vocabulary(RecipeBook.load().objects, detector_classes(None), embed_and_store)
