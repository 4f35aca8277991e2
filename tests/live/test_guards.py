"""Keys, and what a server does with input that makes no sense. Everything here is on 127.0.0.1."""

import shutil
import socket
import sys
from unittest.mock import Mock

import msgpack
import pytest
import zmq

import rtgaze
from rtgaze.cli import main
from rtgaze.live import keys
from rtgaze.live.inbox import Inbox
from rtgaze.live.pump import Pump
from rtgaze.live.remote import Remote
from rtgaze.live.sockets import Sockets
from tests.helpers import running, until


@pytest.fixture
def folder(tmp_path):
    assert main(["keys", str(tmp_path / "keys")]) == 0
    return tmp_path / "keys"


def test_keys_are_private_and_never_overwritten(folder, capsys):
    modes = [path.stat().st_mode & 0o777 for path in (folder, *folder.glob("*_secret"))]
    assert sys.platform == "win32" or modes == [0o700, 0o600, 0o600]
    assert main(["keys", str(folder)]) == 1
    assert "never overwritten" in capsys.readouterr().err


def test_without_keys_nothing_beyond_loopback_gets_as_far_as_a_socket(monkeypatch):
    monkeypatch.setattr(zmq, "Context", None)
    for address in ("0.0.0.0:5590", "tcp://*:5590", "lab.invalid:5590"):
        with pytest.raises(rtgaze.Error, match=r"not loopback.*rtgaze keys"):
            Sockets(address)
    with pytest.raises(rtgaze.Error, match="needs keys"):
        rtgaze.connect("lab.invalid:5590")


def test_only_the_holder_of_a_key_is_admitted(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("rtgaze.live.pump.STATUS_PERIOD", 0.02)
    (client := tmp_path / "client").mkdir()
    keys.make(stranger := tmp_path / "stranger")
    shutil.copy(folder / "client.key_secret", client)
    for place in (client, stranger):
        shutil.copy(folder / "server.key", place)
    with running(Pump("sim", None, keys=folder), keys=client) as gaze:
        gaze.mark("in")
        assert gaze.wait("marker", timeout=30).text == "in" and until(gaze.latest)
        for wrong in (None, stranger):
            with pytest.raises(rtgaze.Error, match="same keys"):
                rtgaze.connect(gaze.address, keys=wrong, timeout=0.4)
        until(lambda: gaze.status.dropped["connections"] >= 2)


def test_each_key_in_the_folder_is_admitted_but_a_mac_s_hidden_file_is_no_key(folder, tmp_path):
    keys.make(guest := tmp_path / "guest [2]")
    shutil.copy(folder / "client.key", guest / "colleague.key")
    shutil.copy(guest / "server.key", folder)
    (guest / "._client.key").write_bytes(b"\0\5\26\7")
    with running(Pump("sim", None, keys=guest), keys=folder) as gaze:
        assert gaze.request("time")["ok"]


def test_lsl_out_is_off_when_text_says_so(monkeypatch):
    monkeypatch.setattr("rtgaze.live.pump.LslOut", None)
    Pump("sim", None, lsl_out="false").finish()


@pytest.mark.parametrize("name", ["server.key_secret", "client.key"])
@pytest.mark.parametrize("text", [None, "", 'curve\n public-key = "short"\n secret-key = "short"'])
def test_a_missing_or_broken_key_never_leaves_a_server_open(folder, name, text):
    (folder / name).unlink() if text is None else (folder / name).write_text(text)
    with pytest.raises(rtgaze.Error, match=f"no readable {name}"):
        Sockets(None, folder)


def test_garbage_and_long_messages_are_counted_on_every_socket(monkeypatch):
    monkeypatch.setattr("rtgaze.live.pump.STATUS_PERIOD", 0.02)
    with running(Pump("sim", None)) as gaze, zmq.Context() as context:
        port, long = int(gaze.address.rpartition(":")[2]), {"command": "marker", "text": "x" * (2 << 20)}
        for offset, kind in enumerate((zmq.XSUB, zmq.XSUB, zmq.DEALER)):
            with context.socket(kind) as peer:
                peer.connect(f"tcp://127.0.0.1:{port + offset}")
                peer.send(b"\xc1 noise")
                peer.send(msgpack.packb(long))
                until(lambda count=2 * offset + 2: gaze.status.dropped["requests"] == count)
            with socket.create_connection(("127.0.0.1", port + offset)) as raw:
                raw.sendall(b"GET / HTTP/1.1\r\n\r\n")
        until(lambda: gaze.status.dropped["connections"] == 3)
        assert gaze.wait("event.", timeout=30, since=gaze.now()) and not gaze.wait("marker", timeout=0)


@pytest.mark.parametrize("reply", [b"\xc1", *map(msgpack.packb, (1.5, {}, {"ok": False}, {"ok": True, "id": 0}))])
def test_a_reply_that_makes_no_sense_is_counted(reply):
    client = Mock(inbox=Inbox(), **{"_control.recv_multipart.return_value": [b"", reply]})
    assert (Remote._reply(client), client.inbox.missed) == ({}, {"garbage": 1})


def test_a_recording_cannot_choose_a_module_to_import(tmp_path, monkeypatch, capsys):
    (tmp_path / "lab_detector.py").write_text("from rtgaze.detectors.ivt import IVT as Mine")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "own.mcap"
    with rtgaze.open("sim", detector="lab_detector:Mine", seconds=0.2, record=path) as gaze:
        said = list(gaze)
    with pytest.raises(rtgaze.Error, match="may not choose code"):
        rtgaze.replay(path)
    assert main(["replay", str(path), "--verify"]) == 2
    assert "lab_detector" not in sys.modules
    assert main(["replay", str(path), "--verify", "--detector", "lab_detector:Mine"]) == 0
    assert rtgaze.replay(path).messages == said
