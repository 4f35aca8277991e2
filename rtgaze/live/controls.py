"""What an experiment can tell a running engine."""

from abc import abstractmethod
from typing import Any

import msgspec

from rtgaze import log
from rtgaze.messages.stream import Marker, Target
from rtgaze.verbs import Verbs


class Controls(Verbs[None]):
    @abstractmethod
    def now(self) -> float: ...

    @abstractmethod
    def send(self, entry: Marker | Target | log.Command) -> None: ...

    @abstractmethod
    def request(self, command: str, **fields: Any) -> dict[str, Any]: ...

    def mark(self, text: str, t: float | None = None) -> float:
        """Put a marker in the stream, stamped here and now unless `t` is given. Returns its stamp."""
        marker = Marker(self.now() if t is None else float(t), str(text))
        self.send(marker)
        return marker.t

    def target(self, x: float, y: float, t: float | None = None) -> None:
        """Say where the stimulus is, in degrees, from `t` on."""
        self.send(Target(self.now() if t is None else float(t), float(x), float(y)))

    def pause(self) -> None:
        """Close the open events and start a new block, as after a recalibration."""
        self.send(log.Pause())

    def _give(self, command: log.Command, confirm: bool = False) -> None:
        if isinstance(command, log.SetRegions) and command.t is None:
            command = log.SetRegions(command.regions, self.now())
        if confirm:
            self.request(**msgspec.to_builtins(command))
        else:
            self.send(command)
