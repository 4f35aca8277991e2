"""Messages that a client has received and not yet read."""

import itertools
from collections import Counter, defaultdict, deque

from rtgaze.messages import Message

MOST_UNREAD = 100_000  # of one topic


class Inbox:
    """Kept by topic, so that waiting for one costs the same however many others pile up."""

    def __init__(self) -> None:
        self.missed: Counter[str] = Counter()
        self._unread: defaultdict[str, deque[tuple[int, Message]]] = defaultdict(deque)
        self._arrivals = itertools.count()
        self._expected: dict[str, int] = {}

    def count(self, topic: str, seq: int) -> None:
        """Note a gap in a topic's numbers. A lower number is a restarted server, not a gap."""
        if seq > self._expected.get(topic, seq):
            self.missed[topic] += seq - self._expected[topic]
        self._expected[topic] = seq + 1

    def put(self, message: Message) -> None:
        unread = self._unread[message.topic]
        unread.append((next(self._arrivals), message))
        if len(unread) > MOST_UNREAD:
            unread.popleft()
            self.missed[message.topic] += 1

    def take_all(self) -> list[Message]:
        arrived = sorted(itertools.chain.from_iterable(self._unread.values()))
        self._unread.clear()
        return [message for _, message in arrived]

    def take(self, prefix: str, since: float) -> Message | None:
        """The first to arrive of those whose topic starts with `prefix` and whose `t` is not before `since`."""
        firsts = []
        for topic, unread in self._unread.items():
            if topic.startswith(prefix) and unread and unread[-1][1].t >= since:
                index = 0 if unread[0][1].t >= since else len(unread) - 1
                while index and unread[index - 1][1].t >= since:
                    index -= 1
                firsts.append((unread[index], index))
        if not firsts:
            return None
        (_, message), index = min(firsts)
        del self._unread[message.topic][index]
        return message
