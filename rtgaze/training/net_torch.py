"""The network of `rtgaze.detectors.net`, in torch."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from rtgaze.detectors.net import model
from rtgaze.detectors.net.model import ANSWERS, CARRIED, HIDDEN, LIVE, MEMO, NOTED, SETTLED, TAPS, WINDOW
from rtgaze.detectors.net.senses import ALL, QUICK

INPUT_DROPOUT, DROPOUT = 0.02, 0.05  # shares of the inputs and of the hidden units


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(ALL, HIDDEN)
        self.memo = nn.Linear(HIDDEN, MEMO)
        self.live, self.live_out = nn.Linear(QUICK, LIVE, bias=False), nn.Linear(LIVE, ANSWERS)
        self.carried, self.tapped = nn.Linear(CARRIED, SETTLED), nn.Linear(len(TAPS) * NOTED, SETTLED, bias=False)
        self.settled_out = nn.Linear(SETTLED, ANSWERS)
        with torch.no_grad():  # begin with memories of every length
            weights = self.named()
            forgetting = torch.linspace(0, 4.5, HIDDEN)
            weights["gate_bias"][: 2 * HIDDEN] = torch.cat([-forgetting, forgetting])
            weights["memo_bias"][:CARRIED] = torch.linspace(0, 4.5, CARRIED)
            self.get_parameter("lstm.bias_hh_l0").zero_().requires_grad_(False)

    def named(self) -> dict[str, Tensor]:
        """Views of the parameters, as the model file names and shapes them."""
        return {
            "sensed": self.get_parameter("lstm.weight_ih_l0").T,
            "recurrent": self.get_parameter("lstm.weight_hh_l0").T,
            "gate_bias": self.get_parameter("lstm.bias_ih_l0"),
            "settled_bias": self.carried.bias,
            **{name: layer.weight.T for name, layer in self.named_children() if isinstance(layer, nn.Linear)},
            **{f"{name}_bias": self.get_parameter(f"{name}.bias") for name in ("memo", "live_out", "settled_out")},
        }

    def weights(self) -> dict[str, model.Array]:
        return {name: values.detach().cpu().numpy().copy() for name, values in self.named().items()}

    def take(self, weights: Mapping[str, model.Array]) -> None:
        with torch.no_grad():
            for name, values in self.named().items():
                values.copy_(torch.tensor(weights[name]))

    def forward(
        self, inputs: Tensor, quick: Tensor, state: Tensor | None = None, window: int = WINDOW
    ) -> tuple[Tensor, Tensor]:
        """From (tick, crop, input) to log odds as (tick, crop, settled or live, question), and the last state."""
        hidden, last = self.lstm(self._thinned(inputs, INPUT_DROPOUT), None if state is None else state.unbind())
        hidden = self._thinned(hidden, DROPOUT)
        gates, values, notes, context = self.memo(hidden).split([CARRIED, CARRIED, NOTED, LIVE], -1)
        gates = gates.sigmoid()
        tapped = torch.cat([_later(notes, tap) for tap in TAPS], -1)
        settled = self.tapped(tapped) + self.carried(_carry_back(gates, values * (1 - gates), window))
        live = context + self.live(quick)
        return torch.stack([self.settled_out(settled.relu()), self.live_out(live.relu())], 2), torch.stack(last)

    def _thinned(self, values: Tensor, share: float) -> Tensor:
        """Dropout that holds for a whole crop."""
        return values * functional.dropout(torch.ones_like(values[0]), share, self.training)


def _later(values: Tensor, ticks: int) -> Tensor:
    return functional.pad(values[ticks:], (0, 0, 0, 0, 0, ticks)) if ticks else values


def _carry_back(gates: Tensor, values: Tensor, window: int) -> Tensor:
    """`out = gate * out + value`, run back over each tick's own window. Spans double, so it takes few steps."""
    span, result = 1, None
    while span <= window:
        if window & span:
            result = values if result is None else torch.addcmul(values, gates, _later(result, span))
        if 2 * span <= window:
            values, gates = torch.addcmul(values, gates, _later(values, span)), gates * _later(gates, span)
        span *= 2
    assert result is not None
    return result
