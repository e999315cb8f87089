"""Yes or no from a server."""

import math
from collections.abc import Sequence

from wilkins.errors import WilkinsError
from wilkins.models.endpoint import Endpoint
from wilkins.models.verdicts import REPLY_TOKENS, Prompt, Replies, Verdict, read_answer

RETRIES = 6  # with the client's back-off, these ride out about 20 seconds


class EndpointRespondent:
    """Sends each prompt as one chat message. Many threads may call it at once."""

    def __init__(self, name: str, base_url: str) -> None:
        self.endpoint = Endpoint(name, base_url, retries=RETRIES)
        self._replies = Replies()

    def verdicts(self, prompts: Sequence[Prompt]) -> list[Verdict]:
        """A verdict for each prompt."""
        return [self._verdict(prompt) for prompt in prompts]

    def _verdict(self, prompt: Prompt) -> Verdict:
        messages = [{"role": "user", "content": prompt.text}]
        for _ in range(3):  # the client does not retry a reply that is empty or was broken off
            text, rivals = self.endpoint.complete_with_rivals(messages, max_tokens=REPLY_TOKENS)
            if text and not text.lstrip().startswith("<think>"):
                yes = self._replies.says_yes(text)
                return Verdict(yes, _margin(yes, rivals))
        raise WilkinsError(
            f"{self.endpoint.url} sent no answer within {REPLY_TOKENS} tokens, in three tries. "
            f"If {self.endpoint.name} thinks before it answers, turn that off on the server."
        )


def _margin(yes: bool, rivals: list[tuple[str, float]]) -> float:
    """The first token's lead over the opposite answer, or the least that it can be."""
    scores = [score for _, score in rivals if math.isfinite(score)]
    if len(scores) < 2:
        return math.inf
    opposite = [s for token, s in rivals if read_answer(token) is (not yes) and s in scores]
    return max(scores) - max(opposite, default=min(scores))
