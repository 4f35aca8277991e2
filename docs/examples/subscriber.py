"""Regions and a boundary with nothing but ZMQ and msgpack, as any language would do it.

rtgaze serve sim
python subscriber.py [PORT] [MESSAGES]
"""

import sys

import msgpack
import zmq

PORT = int(sys.argv[1]) if len(sys.argv) > 1 else 5590
COUNT = int(sys.argv[2]) if len(sys.argv) > 2 else 30

with zmq.Context() as context, context.socket(zmq.SUB) as events, context.socket(zmq.REQ) as control:
    events.rcvtimeo = control.rcvtimeo = 30_000  # milliseconds; fail rather than hang
    control.linger = 0
    for topic in ("region.enter", "region.dwell", "boundary", "trial", "status"):
        events.subscribe(topic)
    events.connect(f"tcp://127.0.0.1:{PORT}")
    control.connect(f"tcp://127.0.0.1:{PORT + 2}")
    events.recv_multipart()  # a new subscriber is sent a status, and misses nothing after it

    def tell(command, **fields):
        control.send(msgpack.packb({"command": command, **fields}))
        reply = msgpack.unpackb(control.recv())
        if not reply["ok"]:
            sys.exit(reply["error"])

    half = {"shape": "rectangle", "y": 0, "width": 20, "height": 30, "dwell": 0.4}
    tell("regions", regions=[{**half, "name": "left", "x": -10}, {**half, "name": "right", "x": 10}])
    tell("boundary", x=0, y=0, direction=0)

    for _ in range(COUNT):
        topic, payload = events.recv_multipart()
        message = msgpack.unpackb(payload)
        if topic == b"boundary":
            tell("marker", text="flip")  # change the display, then say so
        elif topic == b"trial":
            tell("boundary", x=0, y=0, direction=0)
        if topic != b"status":
            print(f"{message['t']:.3f}", topic.decode(), message["name"], message.get("verdict", ""))
        elif message["state"] in ("ended", "failed"):
            break
