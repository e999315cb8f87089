"""A model behind an OpenAI-compatible server."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import openai
from numpy.typing import NDArray

from wilkins.errors import InputError, WilkinsError

CONNECT_SECONDS = 10.0
REPLY_SECONDS = 300.0  # a small model on a CPU can take minutes over a long prompt
EMBED_BATCH = 32  # the default limit of Text Embeddings Inference, the lowest among usual servers
TOP_LOGPROBS = 5  # Azure's limit; OpenAI and vLLM allow 20

# Most servers answer 404 to an unknown model. Those that answer 400 say it in these ways.
_NO_SUCH_MODEL = re.compile(r"(invalid|unknown|not a valid) model|model not found|pinned to", re.I)


class RejectedError(WilkinsError):
    """The server understood the request and will not serve it as it stands."""


class Endpoint:
    """One model of one server. The client retries rate limits and outages `retries` times."""

    def __init__(self, name: str, base_url: str, *, retries: int = 2) -> None:
        self.name = name
        self.url = public_url(base_url)
        # The client insists on a key, and a server that needs none ignores it.
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds characters that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=self._key or "none",
            max_retries=retries,
            timeout=openai.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
        )
        self._limit_field = "max_tokens"
        self._logprobs: bool | None = None  # whether the server takes them, once that is known

    def complete(self, messages: list[dict[str, str]], *, max_tokens: int) -> str | None:
        """The reply's text at temperature 0, or None if it has none."""
        return _text(self._choice(messages, max_tokens))

    def complete_with_rivals(
        self, messages: list[dict[str, str]], *, max_tokens: int
    ) -> tuple[str | None, list[tuple[str, float]]]:
        """The reply's text, and the likeliest first tokens with their log-probabilities.

        The list is empty if the server keeps them to itself.
        """
        if self._logprobs is not False:
            try:
                choice = self._choice(
                    messages, max_tokens, logprobs=True, top_logprobs=TOP_LOGPROBS
                )
                self._logprobs = True
                return _text(choice), _rivals(choice)
            except WilkinsError as error:
                # Servers refuse logprobs with 400, 403 and 500. If they were not the cause, the
                # plain request fails too.
                status = getattr(error.__cause__, "status_code", None)
                if self._logprobs or status not in (400, 403, 422, 500, 501):
                    raise
        text = self.complete(messages, max_tokens=max_tokens)
        self._logprobs = self._logprobs or False
        return text, []

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of unit length for each text."""
        rows: list[list[float]] = []
        for start in range(0, len(texts), EMBED_BATCH):
            batch = [text or " " for text in texts[start : start + EMBED_BATCH]]  # "" is refused
            with self._explained():
                reply = self._client.embeddings.create(
                    model=self.name, input=batch, encoding_format="float"
                )
            data = getattr(reply, "data", None) or []
            if len(data) != len(batch):
                raise WilkinsError(f"{self.url} gave {len(data)} vectors for {len(batch)} texts.")
            rows += [item.embedding for item in sorted(data, key=lambda item: item.index or 0)]
        if not rows:
            return np.zeros((0, 0), np.float32)
        vectors = np.array(rows, np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors

    def close(self) -> None:
        self._client.close()

    def _choice(self, messages: Any, max_tokens: int, **options: Any) -> Any:
        """The reply's first choice, or None. The client does not validate it."""
        field = self._limit_field
        try:
            with self._explained():
                reply = self._client.chat.completions.create(
                    model=self.name,
                    messages=messages,
                    temperature=0,
                    **{field: max_tokens, **options},
                )
        except RejectedError as error:
            # OpenAI's newer models know only the new name, and many servers only the old.
            if field == "max_completion_tokens" or "max_completion_tokens" not in str(error):
                raise
            self._limit_field = "max_completion_tokens"
            return self._choice(messages, max_tokens, **options)
        if not hasattr(reply, "choices"):
            raise InputError(f"{self.url} does not reply as a chat API does. {self._url_hint()}")
        return reply.choices[0] if isinstance(reply.choices, list) and reply.choices else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the client's errors into ours."""
        try:
            yield
        except openai.APITimeoutError as error:
            raise WilkinsError(f"{self.url} did not answer in time. Try again later.") from error
        except openai.APIConnectionError as error:
            raise WilkinsError(
                f"Cannot reach {self.url}: {error.__cause__ or error}. "
                "Check --base-url, and that the server is running."
            ) from error
        except openai.APIStatusError as error:
            raise self._refusal(error) from error
        except (openai.OpenAIError, ValueError) as error:
            raise WilkinsError(f"{self.url} sent a reply that cannot be read: {error}") from error

    def _refusal(self, error: openai.APIStatusError) -> WilkinsError:
        body, status = error.body, error.status_code
        reason = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        reason = " ".join(str(reason or error.message).split())
        if len(self._key) >= 8:  # shorter ones are placeholders, and may be ordinary words
            reason = reason.replace(self._key, "[key]")
        said = f"{self.url} answered {status}: {reason[:300].rstrip('.')}."
        if status in (401, 403):
            return InputError(f"{said} {'Check' if self._key else 'Set'} OPENAI_API_KEY.")
        if status in (404, 405):
            return InputError(f"{said} Check that it serves {self.name!r}. {self._url_hint()}")
        if status == 400 and _NO_SUCH_MODEL.search(reason):
            return InputError(f"{said} Check that it serves {self.name!r}.")
        if status in (400, 413, 422, 501):
            return RejectedError(f"{said} Check the server's settings for {self.name!r}.")
        return WilkinsError(f"{said} Try again later.")

    def _url_hint(self) -> str:
        return "Check --base-url" + ("." if self.url.endswith("/v1") else "; most end in /v1.")


def public_url(base_url: str) -> str:
    """`base_url` without any password or query, so that it can be shown and stored."""
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--base-url must be a URL such as http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _text(choice: Any) -> str | None:
    if getattr(choice, "finish_reason", None) in ("error", "abort", "content_filter"):
        return None  # a failure, though its status was 200
    content = getattr(getattr(choice, "message", None), "content", None)
    if isinstance(content, list):  # some servers reply in parts
        return "".join(part.get("text") or "" for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else None


def _rivals(choice: Any) -> list[tuple[str, float]]:
    try:
        first = choice.logprobs.content[0]
        return [(str(rival.token), float(rival.logprob)) for rival in first.top_logprobs]
    except (AttributeError, LookupError, TypeError, ValueError):
        return []
