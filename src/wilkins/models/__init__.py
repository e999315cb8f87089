"""The only code that talks to a language model: over HTTP, or in this process.

Importing this package is cheap. torch, transformers and openai load with the first model.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wilkins.errors import InputError, require_extra

__all__ = ["ChatModel", "Embedder", "load_embedder", "load_model"]


class ChatModel(Protocol):
    """A chat model that many threads may call at once."""

    def complete(self, messages: list[dict[str, str]], *, max_tokens: int) -> str | None:
        """The reply's text at temperature 0, or None if it has none.

        Raises InputError when the model's name, key or URL is wrong, so that no call can succeed,
        and WilkinsError when this call failed and another might not.
        """


class Embedder(Protocol):
    """A text embedding model that many threads may call at once."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of unit length for each text."""


def load_model(name: str, *, revision: str | None = None, base_url: str | None = None) -> ChatModel:
    """The model `name` of the OpenAI-compatible server at `base_url`, or else a local one.

    A local model is a hub name or a folder. A server is first contacted by `complete`.
    """
    check_choice(name, revision, base_url)
    if base_url is not None:
        from wilkins.models.endpoint import Endpoint

        return Endpoint(name, base_url)
    from wilkins.models.local import LocalModel

    return LocalModel(name, revision=revision)


def load_embedder(name: str, *, base_url: str | None = None) -> Embedder:
    """The embedding model `name` of the server at `base_url`, or else of sentence-transformers."""
    if base_url is not None:
        from wilkins.models.endpoint import Endpoint

        return Endpoint(name, base_url)
    require_extra("embed", "sentence_transformers", purpose="A local embedding model")
    from wilkins.models.embedding import LocalEmbedder

    return LocalEmbedder(name)


def check_choice(name: str, revision: str | None, base_url: str | None) -> None:
    """Raise unless these name a model, and what it needs is installed."""
    if not name.strip():
        raise InputError("The model's name is empty. Give one with --model.")
    if base_url is None:
        require_extra("local", "torch", "transformers", purpose="A local model")
    elif revision is not None:
        raise InputError("--revision is for a local model. A server chooses its own: leave it out.")
