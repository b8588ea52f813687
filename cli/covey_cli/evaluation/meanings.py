"""How alike texts are in meaning, by a sentence model."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from covey_builder.embedding.encoder import downloaded, load_encoder
from covey_builder.embedding.model_files import Model
from covey_cli.evaluation.hits import Hit
from covey_core import CoveyError
from covey_core.kernels.arrays import Floats

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_CHARACTERS_READ = 700


class Meanings:
    """Embeds each different text once."""

    def __init__(self, encode: Callable[[Sequence[str]], Floats]) -> None:
        self._encode, self._known = encode, dict[str, Floats]()

    @staticmethod
    def of(model: str) -> Meanings:
        return Meanings(load_encoder(Model(model)).encode)

    def likeness(self, rows: Sequence[str], columns: Sequence[str]) -> Floats:
        """The cosine of each of `rows` to each of `columns`."""
        return self._embed(rows) @ self._embed(columns).T

    def _embed(self, texts: Sequence[str]) -> Floats:
        starts = [text[:_CHARACTERS_READ] for text in texts]
        new = [start for start in dict.fromkeys(starts) if start not in self._known]
        for start, embedding in zip(new, self._encode(new), strict=True):
            self._known[start] = embedding / (np.linalg.norm(embedding) or 1)
        return np.array([self._known[start] for start in starts])


def default_meanings(hits: Collection[Hit], may_download: bool) -> Meanings:
    """Raises a `CoveyError` that says why, if the default model does not suit or cannot be had."""
    if 2 * sum(map(_is_english, hits)) <= len(hits):
        raise CoveyError("Most hits are not English. Name a model for their language with --embed.")
    if model := downloaded(DEFAULT_MODEL):
        return Meanings.of(model.name)
    if not may_download:
        raise CoveyError(f"To download their model, add --embed {DEFAULT_MODEL}.")
    return Meanings.of(DEFAULT_MODEL)


def _is_english(hit: Hit) -> bool:
    """A build also takes text for English if it cannot tell, as with Chinese."""
    letters = [letter for letter in hit.text[:_CHARACTERS_READ] if letter.isalpha()]
    return hit.language == "en" and 2 * sum(map(str.isascii, letters)) >= len(letters)
