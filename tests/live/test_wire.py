"""The protocol as docs/protocol.md gives it, with nothing but pyzmq and msgpack on the client's side."""

import json
import math
import signal
import sys
from collections import Counter

import msgpack
import psutil
import pytest
import zmq

from rtgaze.cli import main
from tests.helpers import serving
from tests.live.rig import serving_here


@pytest.fixture
def dial():
    context, sockets = zmq.Context(), []

    def dial(kind, port, **options):
        sockets.append(socket := context.socket(kind))
        for name, value in {"rcvtimeo": 60_000, **options}.items():
            setattr(socket, name, value)
        if kind == zmq.SUB:
            socket.subscribe(b"")
        socket.connect(f"tcp://127.0.0.1:{port}")
        return socket

    yield dial
    context.destroy(0)


def receive(socket):
    topic, payload = socket.recv_multipart()
    return {"topic": topic.decode(), **msgpack.unpackb(payload)}


def until_ended(socket):
    heard = [receive(socket)]
    while heard[-1].get("state") != "ended":
        heard.append(receive(socket))
    return heard


def ask(socket, request):
    socket.send(request if isinstance(request, bytes) else msgpack.packb(request))
    return msgpack.unpackb(socket.recv())


def assert_equals_replay(heard, path, capsys):
    counts = Counter()
    for message in heard:
        assert message.pop("seq") == counts[message["topic"]]
        counts[message["topic"]] += 1
    live = [{k: None if v != v else v for k, v in m.items()} for m in heard if m["topic"] != "status"]
    assert main(["replay", str(path), "--json"]) == 0
    assert live == [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert counts["event.saccade"] > 10


def test_live_equals_replay(dial, arff, capsys):
    with serving(f"replay:{arff}", "--wait", "--speed", 50) as (server, port):
        heard = until_ended(dial(zmq.SUB, port))
        assert server.wait() == 0
    assert_equals_replay(heard, arff, capsys)


def test_live_equals_replay_on_real_gaze(dial, shared, capsys):
    path = shared / "files/arff/deepem_labelled.arff"
    with serving_here(f"replay:{path}", speed=50) as (_, port):
        heard = until_ended(dial(zmq.SUB, port))
    assert_equals_replay(heard, path, capsys)


def test_gaze_comes_as_lists_on_the_next_port(dial):
    with serving_here("sim", binocular=True) as (_, port):
        gaze = receive(dial(zmq.SUB, port + 1))
    assert (gaze["topic"], gaze["seq"], gaze["eyes"][0], gaze["label"][0]) == ("gaze", 0, 3, 1)
    assert gaze["x"][0] == pytest.approx((gaze["left_x"][0] + gaze["right_x"][0]) / 2)


def test_markers_go_back_and_nonsense_is_refused_and_counted(dial):
    with serving_here("sim") as (pump, port):
        events, control = dial(zmq.SUB, port), dial(zmq.REQ, port + 2)
        assert receive(events)
        now = ask(control, {"command": "time", "id": 7})
        assert (now["ok"], now["id"]) == (True, 7)
        assert ask(control, {"command": "marker", "text": "één", "t": now["t"]})["ok"]
        assert ask(control, {"command": "target", "x": 1, "y": 2})["ok"]
        nonsense = [b"", b"\xc1", [1], {"command": "end"}, {"command": [1]}, {"command": "marker", "text": 1}]
        nonsense += [{"command": "marker", "text": "", "t": math.inf}, {"command": "pause", "file": "x"}]
        assert all(ask(control, request)["error"] for request in nonsense)
        pump.stop()
        heard = until_ended(events)
    assert [(m["t"], m["text"]) for m in heard if m["topic"] == "marker"] == [(now["t"], "één")]
    assert [(m["x"], m["y"]) for m in heard if m["topic"] == "target"] == [(1, 2)]
    assert heard[-1]["dropped"]["requests"] == len(nonsense)


def test_a_frozen_subscriber_in_a_flood_of_gaze_costs_others_nothing_and_sees_its_gap(dial, monkeypatch):
    monkeypatch.setattr("rtgaze.live.sockets.QUEUED_GAZE", 100)
    with serving_here("sim", speed=100, rate=2000, detector="ivt") as (pump, port):
        events = dial(zmq.SUB, port)
        frozen, probe = dial(zmq.SUB, port + 1, rcvhwm=1, rcvbuf=4096), dial(zmq.SUB, port + 1)
        flood = 0
        while flood < 20e6:  # bytes: more than the system's own buffers hold
            flood += len(probe.recv_multipart()[1])
        sent, first = receive(probe)["seq"], receive(frozen)["seq"]
        assert any(receive(frozen)["seq"] != expected for expected in range(first + 1, sent))
        pump.stop()
        heard = until_ended(events)
    for topic in ("event.fixation", "metrics"):
        numbers = [message["seq"] for message in heard if message["topic"] == topic]
        assert numbers == list(range(len(numbers))) != []


@pytest.mark.skipif(sys.platform == "win32", reason="a console's signal would reach the tests too")
def test_ctrl_c_flushes_and_leaves_nothing_behind(dial):
    with serving("sim", "--wait") as (server, port):
        events = dial(zmq.SUB, port)
        while receive(events)["topic"] != "metrics":
            pass
        assert not psutil.Process(server.pid).children()
        server.send_signal(signal.SIGINT)
        heard = until_ended(events)
        assert (server.wait(), server.stderr.read()) == (0, "")
    assert [m for m in heard if m["topic"].startswith("event.")][-1]["truncated"]
    with serving_here("sim", port):
        pass
