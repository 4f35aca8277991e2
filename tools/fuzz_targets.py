"""What tools/fuzz.py feeds, and the sound inputs that it starts from. Sockets are pairs within the process."""

import itertools
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import Mock, patch

import msgspec
import numpy as np
import zmq
from mutations import CODECS

import rtgaze
from rtgaze import entries, log, tracing
from rtgaze.batch.finding import find
from rtgaze.cli.shared import _setup
from rtgaze.detectors.net.model import SHIPPED
from rtgaze.detectors.parts.models import save_model
from rtgaze.files import File
from rtgaze.files.mcap import SAID, Stored
from rtgaze.live import wire
from rtgaze.live.dispatch import Dispatcher
from rtgaze.live.link import Link
from rtgaze.live.pump import Pump
from rtgaze.live.remote import Remote
from rtgaze.live.sockets import Sockets
from rtgaze.regions import Region
from rtgaze.simulate import simulate
from rtgaze_drivers.gazepoint import Gazepoint
from rtgaze_drivers.parts.driver import Driver, DriverOptions
from rtgaze_drivers.pupil import Pupil, PupilOptions

ROOT = Path(__file__).parent.parent
RECORDED = ROOT / "tests/live/simulated_format_1.mcap"
SCREEN = rtgaze.Screen((1920, 1080), (528, 297), 600)
GAZE = simulate(1.0, seed=1, rate=250)
REGIONS: list[Region] = [
    rtgaze.Rectangle("A", 70, 40, 10, 10),
    rtgaze.Circle("B", 4, 5, 5),
    rtgaze.Polygon("C", ((0, 0), (12, 0), (9, 8))),
]
GRAMMAR = 'go -> A B end 1/3\ngo -> "C" go 0.5  # again\ngo -> end\nend -> C\n'
LONGEST_TEXT = 20_000  # bytes of a real file


class Seed(NamedTuple):
    folder: Path  # any file in it may be damaged
    name: str
    use: Callable[[Path], object]
    kind: str = ""  # each kind of a target's seeds gets as many cases

    @property
    def path(self) -> Path:
        return self.folder / self.name


def seed(home: Path, name: str, content: Any, use: Callable[[Path], object]) -> Seed:
    home.mkdir(exist_ok=True)
    (folder := home / str(len(list(home.iterdir())))).mkdir()
    if callable(content):
        content(folder / name)
    elif isinstance(content, dict):
        (folder / name).write_bytes(CODECS[name.rpartition(".")[2]][1](msgspec.to_builtins(content)))
    else:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Seed(folder, name, use)


def readers(home: Path, files: Path | None) -> Iterator[Seed]:
    for each in _recordings(home, files):
        try:
            yield each._replace(kind="parquet" if each.path.suffix == ".parquet" else rtgaze.read(each.path).format)
        except rtgaze.Error:
            yield each._replace(kind="no gaze")


def _recordings(home: Path, files: Path | None) -> Iterator[Seed]:
    def use(path: Path) -> None:
        recording = rtgaze.read(path)
        recording.info()
        rtgaze.replay(recording if recording.screen else path, screen=recording.screen or SCREEN).labels  # noqa: B018
        recording.truth, recording.vendor_labels  # noqa: B018

    sys.path.append(str(ROOT))
    made, texts = import_module("tests.files.made"), import_module("tests.files.test_formats").TEXTS
    for text, *_ in texts.values():
        yield seed(home, "a.txt", text, use)
    for make in (made.pupil_core, made.neon, made.bids):
        yield seed(home, "", make, use)
    for make in (made.iohub, made.titta):
        yield seed(home, "a.hdf5", make, use)
    channels = [f"<label>{axis}</label><unit>degrees</unit>" for axis in "xy"]
    streams: Any = ("a", "Gaze", channels, made.T, made.DEGREES.T), ("b", "Markers", [], [10.3], [["go"]])
    yield seed(home, "a.xdf", made.xdf(*streams), use)
    table = import_module("polars").DataFrame({"time": made.T, "x": made.X, "y": made.Y, "label": ["1"] * made.COUNT})
    yield seed(home, "a.parquet", table.write_parquet, use)
    for path in (RECORDED, *find([ROOT / "replay_data", *filter(None, [files])])):
        if path.is_dir():
            yield seed(home, path.name, partial(shutil.copytree, path, copy_function=shutil.copyfile), use)
        else:
            data = path.read_bytes()
            if len(data) > LONGEST_TEXT and File(path).text and not File(path).gzipped:
                data = data[: data.rfind(b"\n", 0, LONGEST_TEXT) + 1]
            yield seed(home, path.name, data, use)


def grammars(home: Path, _: Path | None) -> Iterator[Seed]:
    protocol = tracing.protocol(GAZE.t, GAZE.x, GAZE.y, detector="ivt")

    def trace(model: tracing.Grammar, regions: Any) -> None:
        for method in ("target", "fixation", "point"):
            tracing.Tracer(model, regions, method).trace(protocol)

    def decode(path: Path) -> None:
        keys = {letter: (3.0 * place - 6, 0) for place, letter in enumerate("aprt ")}
        tracing.WordDecoder(keys, tracing.read_lexicon(path)).decode(GAZE.t, GAZE.x, GAZE.y)

    yield seed(home, "a.txt", GRAMMAR, lambda path: trace(tracing.Grammar.read(path), REGIONS))
    yield seed(home, "a.txt", "word,count\nrat,1200\ntrap;3e-2\n# more\ntar\nPâté 7\nrat 2\nart 5\n", decode)
    for name, units in (("a.toml", "px"), ("a.json", "deg"), ("a.json", "norm")):
        regions = {"units": units, "regions": REGIONS}
        yield seed(
            home, name, regions, lambda p: trace(tracing.Grammar.parse(GRAMMAR), tracing.read_regions(p, SCREEN))
        )


def models(home: Path, _: Path | None) -> Iterator[Seed]:
    def use(detector: str, path: Path) -> None:
        rtgaze.detect(GAZE.t, GAZE.x, GAZE.y, detector=detector, model=path)

    tree = {"roots": [0], "feature": [1, 0, 0], "children": [[1, 2], [1, 1], [2, 2]], "threshold": [9.0, 0, 0]}
    states = import_module("rtgaze.detectors.parts.viterbi").STATES
    kinds: dict[str, Any] = {
        "irf": {**tree, "votes": np.eye(3, states)},
        "icnn": {name: np.full(shape, 0.1) for name, shape in import_module("rtgaze.detectors.icnn").SHAPES.items()},
        "smoothed": dict.fromkeys(("transitions", "emissions"), np.eye(states) + 0.01),
    }
    for name, arrays in kinds.items():
        made_by = "smoothed --set base=ivvt" if name == "smoothed" else name
        yield seed(home, "a.npz", partial(save_model, detector=made_by, arrays=arrays), partial(use, name))
    yield seed(home, "a.npz", SHIPPED.read_bytes(), partial(use, "net"))


def config(home: Path, _: Path | None) -> Iterator[Seed]:
    def use(path: Path) -> None:
        setup = _setup(config=path)
        rtgaze.replay(ROOT / "replay_data/simulated_60hz.csv", screen=setup.screen, **setup.options)

    for name in ("net", "ivt", "idt", "engbert", "ikf", "i2mc", "smoothed"):
        settings = rtgaze.Engine(name, measures="events" * (name == "ivt")).settings | {
            "screen": SCREEN,
            "time_unit": "s",
        }
        yield seed(home, "a.toml", {key: value for key, value in settings.items() if value is not None}, use)


def control(home: Path, _: Path | None) -> Iterator[Seed]:
    sockets, pump = Mock(_refused=0), Mock()
    sockets._control, client = _pair()
    pump._source.clock.at = lambda host: 0.5

    def use(path: Path) -> None:
        pump._dispatcher = Dispatcher({"detector": "ivt"}, [])
        for rows in np.array_split(log.samples(len(GAZE.t), t=GAZE.t, x=GAZE.x, y=GAZE.y), 3):
            pump._dispatcher.feed(rows)
            client.send_multipart([b"", path.read_bytes()])
            Sockets.answer(sockets, partial(Pump.obey, pump))
            client.recv_multipart()
        pump._dispatcher.feed(log.End())
        for mock in (sockets, pump):
            mock.reset_mock()

    commands = log.SetRegions(tuple(REGIONS), 0.1), log.ArmBoundary(1, 0), log.ArmGate(0, 0), log.Judge(0.4)
    more = log.CorrectDrift(1, 1), log.UndoDrift(), log.Disarm("a"), log.Pause(), commands[0], commands[0]
    stream = {"command": "marker", "t": 0.6, "text": "flip"}, {"command": "target", "t": 0.6, "x": 1, "y": 2}
    for request in (*map(entries.to_fields, commands + more), *stream):
        yield seed(home, "a.msgpack", request | {"id": 1}, use)


def client(home: Path, _: Path | None) -> Iterator[Seed]:
    remote = Remote.__new__(Remote)
    (remote._events, events), (remote._control, replies) = _pair(), _pair()
    remote.owned, remote._resync_due = True, np.inf

    def use(topic: str, path: Path) -> None:
        Link.__init__(remote, None)
        for _ in range(2):
            (events if topic else replies).send_multipart([topic.encode(), path.read_bytes()])
            remote.receive()
        remote.inbox.take("", 0.0)

    said = {channel.removeprefix(SAID): data for channel, data in Stored(File(RECORDED)).records() if SAID in channel}
    for topic, payload in said.items():
        yield seed(home, "a.msgpack", wire.decode(payload) | {"seq": 1}, partial(use, topic))
    for reply in ({"ok": False, "error": "no"}, {"ok": True, "t": 1.0, "host": 2.0}):
        yield seed(home, "a.msgpack", reply | {"id": 1}, partial(use, ""))


def drivers(home: Path, _: Path | None) -> Iterator[Seed]:
    (stream, capture), (remote, _replies), (near, far) = _pair(), _pair(), socket.socketpair()

    def feed(driver: Driver) -> None:
        driver.receive(0)  # not `read`, which would take a fault for a lost connection
        for entry in driver._take():
            rtgaze.Engine("ivt").feed(entry)

    @patch.object(Driver, "open", Mock())
    def pupil(topic: bytes, surface: str | None, path: Path) -> None:
        driver = Pupil("", SCREEN, PupilOptions(surface=surface, camera_degrees="100x50"))
        driver._stream, driver._remote, driver._poller, driver._probe_due = stream, remote, zmq.Poller(), np.inf
        for _ in range(2):
            capture.send_multipart([topic, path.read_bytes()])
        feed(driver)

    @patch.object(Driver, "open", Mock())
    def gazepoint(path: Path) -> None:
        driver = Gazepoint("", SCREEN, DriverOptions())
        driver._socket, driver._rest, driver._count = near, b"", 0
        far.sendall(path.read_bytes()[:60_000] + b"\n")
        feed(driver)
        wire.encode(driver.status())

    eyes = " ".join(f'{e}POGX="0.4" {e}POGY="0.6" {e}POGV="1" {e}PUPILD="0.004" {e}PUPILV="1"' for e in "LR")
    records = "".join(f'<REC CNT="{count}" TIME="{count / 60}" {eyes} />\r\n' for count in range(11, 14))
    yield seed(home, "a.txt", '<ACK ID="PRODUCT_ID" VALUE="GP3" />\r\n' + records, gazepoint)
    flat = {"topic": "gaze.2d.01.", "timestamp": 1.0, "confidence": 0.9, "norm_pos": [0.4, 0.5]}
    flat |= {"base_data": [{"id": 0, "diameter": 40.0}, {"id": 1, "diameter_3d": 3.0}]}
    solid = flat | {"gaze_point_3d": [1, 2, 90], "gaze_normals_3d": {"0": [0.1, 0, 1], "1": [0, 0, 1]}}
    for datum, surface in itertools.product((flat, solid), (None, "s")):
        yield seed(home, "a.msgpack", datum, partial(pupil, b"gaze.3d.01.", surface))
    yield seed(home, "a.msgpack", {"name": "s", "gaze_on_surfaces": [flat]}, partial(pupil, b"surfaces.s", "s"))


def _pair() -> tuple[Any, Any]:
    context: zmq.Context[Any] = zmq.Context.instance()
    one, other = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
    one.linger = other.linger = 0
    one.bind(address := f"inproc://{id(one)}")
    other.connect(address)
    return one, other


TARGETS = {each.__name__: each for each in (readers, grammars, models, config, control, client, drivers)}
