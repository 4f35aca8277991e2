"""The word decoder on an engine's stream."""

from collections import deque
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from rtgaze.follower import Follow, Follower
from rtgaze.log import End, Entry, Pause
from rtgaze.messages import Message
from rtgaze.messages.stream import Marker
from rtgaze.messages.triggers import Dwell
from rtgaze.tracing.composer import Composer
from rtgaze.tracing.lexicon import common_words
from rtgaze.tracing.words import WordDecoder

BACKSPACE, CHOOSE = "word.backspace", "word.choose "  # markers


class Words(Follower, frozen=True):
    """Publishes `word`, and `key` for a dwell on a region that is named for a letter."""

    keys: dict[str, tuple[float, float]]
    lexicon: dict[str, float] | None = None  # or else the `size` commonest words of `language`
    language: str = "en"
    size: Annotated[int, msgspec.Meta(ge=1)] = 50_000
    candidates: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5
    learn_drift: bool = True

    def start(self) -> Follow:
        lexicon = common_words(self.language, self.size, self.keys) if self.lexicon is None else self.lexicon
        return _Following(Composer(WordDecoder(self.keys, lexicon), self.candidates, self.learn_drift))


class _Following:
    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self._t = 0.0

    def __call__(self, entry: Entry, messages: Sequence[Message]) -> list[Message]:
        """Markers and dwells take effect among the samples, at their own time, so that chunking changes nothing."""
        said: list[Message | None] = []
        due = deque(message for message in messages if isinstance(message, Marker | Dwell))
        if isinstance(entry, np.ndarray):
            for t, x, y in zip(entry["t"].tolist(), entry["x"].tolist(), entry["y"].tolist(), strict=True):
                self._t = t
                while due and due[0].t <= t:
                    said.append(self._obey(due.popleft()))
                said.append(self._composer.push(t, x, y))
        said += map(self._obey, due)
        if isinstance(entry, Pause | End):
            said.append(self._composer.cancel(self._t))
        return [message for message in said if message is not None]

    def _obey(self, message: Marker | Dwell) -> Message | None:
        composer = self._composer
        if isinstance(message, Dwell):
            if message.name in composer.decoder.letters:
                return composer.spell(message.t, message.name, message.x, message.y)
        elif message.text == BACKSPACE:
            composer.undo()
        elif message.text.startswith(CHOOSE):
            composer.choose(message.text.removeprefix(CHOOSE))
        return None
