"""A sentence-transformers model in this process."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from wilkins.models.local import loading


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        with loading(name):
            self._model = SentenceTransformer(name)
        self._lock = threading.Lock()  # the tokenizer is reconfigured by each call

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of unit length for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        with self._lock:
            rows = self._model.encode(
                list(texts), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(rows, np.float32)
