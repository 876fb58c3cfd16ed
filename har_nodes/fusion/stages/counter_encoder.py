"""Gives the counter the encoder: its words for the recipe book, and its looks at objects."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from har_nodes.counter.naming.gallery import Segment
from har_nodes.counter.naming.vocabulary import Vocabulary, with_bundled_vectors
from har_nodes.errors import HarError
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import describe, detector_classes, weights_folder
from har_nodes.perception.networks.words import embed_words


class CounterEncoder:
    """Making one is quick, and raises HarError if there is no encoder. Its methods are slow."""

    def __init__(self, weights: Path | None, settings: RuntimeSettings) -> None:
        self._weights, self._settings = weights, settings
        self.id = describe(weights_folder(weights), "encoder").id

    @classmethod
    def if_there(cls, weights: Path | None, settings: RuntimeSettings) -> "CounterEncoder | None":
        try:
            return cls(weights, settings)
        except HarError:
            return None

    def vocabulary(self, objects: Mapping[str, str]) -> Vocabulary:
        embed = with_bundled_vectors(partial(embed_words, weights_path=self._weights), self.id)
        return Vocabulary(objects, detector_classes(self._weights), embed)

    def embed(self, segments: Sequence[Segment]) -> None:
        for segment in segments:
            encoder = load_encoder(self._weights, self._settings)
            segment.embedding = encoder.embed(segment.square, in_detail=True)
