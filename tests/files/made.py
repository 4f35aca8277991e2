"""Small synthetic files in each vendor's layout, all of one known scene."""

import gzip
import json
import pickle
import struct

import msgspec
import numpy as np

from rtgaze import Screen

SCREEN = Screen((1920, 1080), (528, 297), 600)
COUNT, LOST = 60, [20, 21]
T = 10 + np.arange(COUNT) / 100
X = 192.0 + 12 * np.arange(COUNT)  # px from the top left
Y = 108.0 + np.arange(COUNT) % 7 * 54
OK = ~np.isin(np.arange(COUNT), LOST)
DEGREES = np.where(OK, SCREEN.to_degrees(X, Y), np.nan)
ROWS = list(zip(T.tolist(), X.tolist(), Y.tolist(), OK.tolist(), strict=True))
MARK_ROW = 30  # the marker "go" comes just before it


def table(header, rows, separator="\t", event=None, preamble=""):
    rows = [list(row) for row in rows]
    if event:
        rows.insert(MARK_ROW, event)
    return preamble + "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows] if row)


def asc(eyes="LEFT", rate=100, end=True):
    count = len(eyes.split())
    lines = [
        "** CONVERTED FROM x.edf",
        "MSG\t9000 DISPLAY_COORDS = 0 0 1919 1079",
        ">>>>>>> CALIBRATION (HV9,P-CR) FOR LEFT: <<<<<<<<<",
        "   -40.0  12.5  3351",
        f"START\t10000 \t{eyes}\tSAMPLES\tEVENTS",
        f"SAMPLES\tGAZE\t{eyes}\tHTARGET\tRATE\t{rate:.2f}\tTRACKING\tCR",
    ]
    for row, (t, x, y, ok) in enumerate(ROWS):
        eye = f"\t{x:7.1f}\t{y:7.1f}\t  800.0" if ok else "\t   .\t   .\t    0.0"
        lines += ["MSG\t10300 go"] * (row == MARK_ROW) + [f"{t * 1e3:.0f}{eye * count}\t{'.' * (1 + 2 * count)}"]
    return "\n".join([*lines, *["END\t10600 \tSAMPLES\tEVENTS\tRES\t  38.08\t  38.08"] * end]) + "\n"


def plain(separator=","):
    rows = [
        (f"{t * 1e3:.0f}", *((f"{x:.1f}", f"{y:.1f}", "3.5") if ok else [""] * 3), "go" * (row == MARK_ROW))
        for row, (t, x, y, ok) in enumerate(ROWS)
    ]
    return table(["time", "x", "y", "pupil", "message"], rows, separator)


def arff():
    sizes = {"width_px": 1920, "height_px": 1080, "width_mm": 528, "height_mm": 297, "distance_mm": 600}
    header = [f"%@METADATA {name} {size}" for name, size in sizes.items()] + ["@RELATION gaze"]
    header += [f"@ATTRIBUTE {name} NUMERIC" for name in ("time", "x", "y", "confidence", "handlabeller_final")]
    rows = [(round(t * 1e6), x, y, int(ok), 1 if ok else 4) for t, x, y, ok in ROWS]
    return table(None, rows, ",", preamble="\n".join([*header, "@DATA\n"]))


def coord():
    rows = [(round(t * 1e6), x, y, int(ok)) for t, x, y, ok in ROWS]
    return table(None, rows, " ", preamble="# a\ngaze 1920 1080\ngeometry distance 0.6 width 0.528 height 0.297\n")


def pro_lab(tracker_stamps=True, name="R1"):
    header = ["Recording timestamp [ms]", "Sensor", "Recording name", "Event", "Eye movement type"]
    header += ["Recording resolution height [px]", "Recording resolution width [px]"]
    for eye in ("left", "right"):
        header += [f"Gaze point {eye} {axis} [DACS {unit}]" for unit in ("px", "mm") for axis in "XY"]
        header += [*(f"Eye position {eye} {axis} [DACS mm]" for axis in "XYZ"), f"Validity {eye}"]
        header += [f"Pupil diameter {eye} [mm]"]
    rows = []
    for t, x, y, ok in ROWS:
        row = [round(t * 1e3) - 5000 * tracker_stamps, "Eye Tracker", name, "", "Fixation" if ok else "EyesNotFound"]
        row += [1080, 1920]
        for eye_x in (234, 294):
            seen = [x, y, round(x * 0.275, 2), round(y * 0.275, 2), eye_x, 148.5, 600, "Valid", 3.5]
            row += [str(cell).replace(".", ",") for cell in seen] if ok else [*[""] * 7, "Invalid", ""]
        rows.append(row + [round(t * 1e6)] * tracker_stamps)
    event = [10300 - 5000 * tracker_stamps, "", name, "go", *[""] * (len(rows[0]) - 4)]
    return table(header + ["Eyetracker timestamp [μs]"] * tracker_stamps, rows, event=event)


def studio_2():
    names = [f"{name}{eye}" for eye in ("Left", "Right") for name in ("GazePointX", "GazePointY", "Pupil", "Validity")]
    rows = [(round(t * 1e3), *((x, y, 3.5, 0) if ok else (-1280, -1024, -1, 4)) * 2, "", "") for t, x, y, ok in ROWS]
    preamble = "Recording name:\t Rec 1\nRecording resolution:\t 1920 x 1080\n\n"
    return table(["Timestamp", *names, "Event", "Data1"], rows, event=[10300, *[""] * 8, "go"], preamble=preamble)


def studio_3():
    header = ["RecordingTimestamp", "GazePointX (ADCSpx)", "GazePointY (ADCSpx)", "PupilLeft", "ValidityLeft"]
    rows = [
        (round(t * 1e3), *((f"{x:.0f}", f"{y:.0f}", "3,5", 0) if ok else ("", "", "", 4)), "") for t, x, y, ok in ROWS
    ]
    return table([*header, "StudioEvent"], rows, event=[10300, "", "", "", "", "go"])


def sdk_columns():
    """The display leans back, as it does above a real tracker."""
    up, out = np.array([0, 0.94, -0.3412]), np.array([0, 0.3412, 0.94])
    centre = np.array([5.0, 170, 30])
    point = centre + np.outer(X * 0.275 - 264, [1, 0, 0]) + np.outer(148.5 - Y * 0.275, up)
    columns = {"system_time_stamp": np.round(T * 1e6)}
    for eye, shift in (("left", -30), ("right", 30)):
        seen = {
            "gaze_point_on_display_area": np.column_stack([X / 1920, Y / 1080]),
            "gaze_point_in_user_coordinate_system": point,
            "gaze_origin_in_user_coordinate_system": np.tile(centre + 600 * out + [shift, 0, 0], (COUNT, 1)),
        }
        columns |= {f"{eye}_{name}": np.where(OK[:, None], values, np.nan) for name, values in seen.items()}
        columns |= {f"{eye}_gaze_point_validity": OK * 1.0, f"{eye}_pupil_diameter": np.where(OK, 3.5, np.nan)}
    return columns


def sdk(separator=";"):
    columns = sdk_columns()
    cells = [[tuple(row) for row in v.tolist()] if v.ndim > 1 else v.tolist() for v in columns.values()]
    return table(list(columns), zip(*cells, strict=True), separator)


def e_prime():
    header = [f"{name}{eye}Eye" for eye in ("Left", "Right") for name in ("XGazePos", "YGazePos", "Validity")]
    rows = [(t * 1e3, *((x / 1920, y / 1080, 0) if ok else (-1, -1, 4)) * 2) for t, x, y, ok in ROWS]
    return table(["TETTime", *header], rows)


def smi():
    preamble = "## Sample Rate:\t100\n## Calibration Area:\t1920\t1080\n"
    preamble += "## Stimulus Dimension [mm]:\t528\t297\n## Head Distance [mm]:\t600\n##\n"
    header = ["Time", "Type", "Trial", "L Raw X [px]", "L POR X [px]", "L POR Y [px]", "L Mapped Diameter [mm]"]
    rows = [(round(t * 1e6), "SMP", 1, 77.7, x * ok, y * ok, 3.5 * ok) for t, x, y, ok in ROWS]
    return table(header, rows, event=[10300000, "MSG", 1, "# Message: go"], preamble=preamble)


def begaze():
    header = ["RecordingTime [ms]", "Category Right", *(f"Point of Regard Right {axis} [px]" for axis in "XY")]
    rows = [(t * 1e3, *(("Fixation", x, y) if ok else ("Blink", 0, 0)), "-") for t, x, y, ok in ROWS]
    return table([*header, "Content"], rows, ",", event=[10300, "User Event", "-", "-", "go"])


def gazepoint(fixations=False):
    header = ["MEDIA_ID", "TIME(2024/01/31 10:00:00.123)", "FPOGX", "FPOGID", "BPOGX", "BPOGY", "BPOGV", "USER"]
    rows = [
        (0, t, 0.5, row * fixations, x / 1920, y / 1080, int(ok), "go" if row >= MARK_ROW else 0)
        for row, (t, x, y, ok) in enumerate(ROWS)
    ]
    return table(header, rows, ",")


def rays():
    """Right, up and ahead, in millimetres."""
    return zip(T.tolist(), (X * 0.275 - 264).tolist(), (148.5 - Y * 0.275).tolist(), [600.0] * COUNT, OK, strict=True)


def glasses():
    header = ["Recording timestamp", "Sensor", "Gaze point X", "Gaze point Y", *(f"Gaze point 3D {a}" for a in "XYZ")]
    rows = [(round(t * 1e6), "Eye Tracker", 1, 1, *((-x, y, z) if ok else [""] * 3)) for t, x, y, z, ok in rays()]
    return table(header, rows, event=[10300000, "Gyroscope", *[""] * 5])


def player(solid=True):
    header = ["gaze_timestamp", "confidence", "norm_pos_x", "norm_pos_y", *(f"gaze_point_3d_{a}" for a in "xyz")]
    rows = [
        # Every third point lies behind the camera.
        (t, 0.9 if ok else 0.59, 0.5 + x / z, 0.5 + y / z, *(np.array([x, -y, z]) * side if solid else [""] * 3))
        for (t, x, y, z, ok), side in zip(rays(), [1, 1, -1] * 20, strict=True)
    ]
    return table(header, rows, ",")


def surface():
    rows = [(round(t, 1), t, x / 1920, 1 - y / 1080, True, 0.9 * ok) for t, x, y, ok in ROWS]
    return table(["world_timestamp", "gaze_timestamp", "x_norm", "y_norm", "on_surf", "confidence"], rows, ",")


def cloud():
    header = ["timestamp [ns]", "gaze x [px]", "gaze y [px]", "worn", "blink id", "azimuth [deg]", "elevation [deg]"]
    rows = [
        (round(t * 1e9), 1, 1, 1.0, "" if ok else 7, *np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]))
        for t, x, y, z, ok in rays()
    ]
    return table(header, rows, ",")


def pldata(records, topic="gaze.3d.01."):
    return b"".join(msgspec.msgpack.encode((topic, msgspec.msgpack.encode(record))) for record in records)


def pupil_core(folder):
    eye = msgspec.msgpack.Ext(13, msgspec.msgpack.encode({"diameter": 40.0, "diameter_3d": 3.5}))
    shared = {"norm_pos": (0, 0), "base_data": [eye], "eye_centers_3d": {0: [1, 2, 3]}}
    gaze = [
        {"timestamp": t, "confidence": 0.9 * bool(ok), "gaze_point_3d": (x, -y, z), **shared}
        for t, x, y, z, ok in rays()
    ]
    (folder / "gaze.pldata").write_bytes(pldata(gaze) + pldata(gaze[:1])[:30])
    (folder / "annotation.pldata").write_bytes(pldata([{"timestamp": 10.3, "label": "go"}], "annotation"))
    return folder


def neon(folder, k1=-0.13):
    """Ten parts, so that they must be sorted by number, through a lens that bends."""
    across, down = (X * 0.275 - 264) / 600, (Y * 0.275 - 148.5) / 600
    points = np.column_stack([across, down]) * (1 + k1 * (across**2 + down**2))[:, None] * 890 + [805, 610]
    for part, rows in enumerate(np.split(np.arange(COUNT), 10), 1):
        points[rows].astype("<f4").tofile(folder / f"gaze ps{part}.raw")
        np.round(T[rows] * 1e9).astype("<i8").tofile(folder / f"gaze ps{part}.time")
        (OK[rows] * np.uint8(255)).tofile(folder / f"worn ps{part}.raw")
    lens = np.array([890, 0, 805, 0, 890, 610, 0, 0, 1, k1, *[0] * 7], "<f8")
    (folder / "calibration.bin").write_bytes(b"\1serial" + lens.tobytes())
    (folder / "event.txt").write_text("go\n")
    np.array([10_300_000_000], "<i8").tofile(folder / "event.time")
    return folder


def bids(root, subject="01"):
    folder = root / f"sub-{subject}" / "beh"
    folder.mkdir(parents=True)
    display = {"ScreenDistance": 0.6, "ScreenOrigin": ["top", "left"], "ScreenResolution": [1920, 1080]}
    inherited = {
        "dataset_description": {},
        "task-a_events": {"StimulusPresentation": display | {"ScreenSize": [0.528, 0.297]}},
        "task-b_physio": {"timestamp": {"Units": "ns"}},
        "task-a_physio": {
            "PhysioType": "eyetrack",
            "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
            "timestamp": {"Units": "ms"},
            "x_coordinate": {"Units": "pixel"},
            "SamplingFrequency": 100,
        },
    }
    for name, content in inherited.items():
        (root / f"{name}.json").write_text(json.dumps(content))
    for number, (eye, shift) in enumerate((("right", 2), ("left", -2)), 1):
        stem = folder / f"sub-{subject}_task-a_recording-eye{number}_physio"
        rows = [(round(t * 1e3), *((x + shift, y, 3.5) if ok else ["n/a"] * 3)) for t, x, y, ok in ROWS]
        stem.with_suffix(".tsv.gz").write_bytes(gzip.compress(table(None, rows).encode("utf-8-sig")))
        stem.with_suffix(".json").write_text(json.dumps({"RecordedEye": eye}))
    (folder / f"sub-{subject}_task-a_events.tsv").write_text("onset\tduration\ttrial_type\n0.3\t0\tgo\n")
    return root


def xdf(*streams):
    """Each stream is its name, its type, the XML of each channel, its stamps and its rows."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    data = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    for number, (name, kind, channels, stamps, rows) in enumerate(streams, 1):
        is_text, key = isinstance(rows[0][0], str), struct.pack("<I", number)
        fields = {"name": name, "type": kind, "channel_count": len(rows[0]), "nominal_srate": 0}
        fields |= {"channel_format": "string" if is_text else "double64"}
        fields |= {"desc": f"<channels>{''.join(f'<channel>{each}</channel>' for each in channels)}</channels>"}
        data += chunk(2, key + f"<info>{''.join(f'<{k}>{v}</{k}>' for k, v in fields.items())}</info>".encode())
        body = struct.pack("<BI", 4, len(rows))
        for stamp, row in zip(stamps, rows, strict=True):
            values = bytes([1, len(row[0])]) + row[0].encode() if is_text else np.array(row, "<f8").tobytes()
            body += struct.pack("<Bd", 8, stamp) + values
        data += chunk(3, key + body)
    return data


def iohub(path):
    import h5py

    x, y = X - 960, 540 - Y
    x[LOST[0]], y[LOST[0]] = -960, 540
    status = 2 * (np.arange(len(T)) == LOST[1])
    names = "time,session_id,status,gaze_x,gaze_y,pupil_measure1"
    rows = np.rec.fromarrays([T, np.ones(len(T), int), status, x, y, 3.5 * OK], names=names)
    said = [(1, 9.0, b"Size (pixels): [1920, 1080], CoordType: pix"), (1, 10.3, b"go")]
    with h5py.File(path, "w") as root:
        root["data_collection/events/eyetracker/MonocularEyeSampleEvent"] = rows
        root["data_collection/events/eyetracker/BinocularEyeSampleEvent"] = rows[:0]
        root["data_collection/events/experiment/MessageEvent"] = np.rec.fromrecords(said, names="session_id,time,text")


def titta(path):
    import h5py

    columns = {}
    for name, values in sdk_columns().items():
        name = name.replace("coordinate_system", "coordinates").replace("validity", "valid")
        columns |= {name: values} if values.ndim == 1 else {f"{name}_{a}": v for a, v in zip("xyz", values.T)}  # noqa: B905
    texts = np.frombuffer(pickle.dumps(np.array([["x"], ["go"], ["x"]], object)), np.uint8)
    with h5py.File(path, "w") as root:
        root["gaze/block0_items"], root["gaze/block0_values"] = (
            np.array(list(columns), "S"),
            np.array([*columns.values()]).T,
        )
        root["gaze/block1_items"], flags = np.array([b"left_pupil_valid"]), h5py.h5s.create_simple((len(T), 1))
        h5py.h5d.create(root["gaze"].id, b"block1_values", h5py.h5t.STD_B8BE, flags)  # as pandas stores booleans
        root["msg/axis1"], root["msg/block1_items"] = np.arange(3), np.array([b"msg"])
        root["msg/block0_items"], root["msg/block0_values"] = (
            np.array([b"system_time_stamp"]),
            [[1e7], [1.03e7], [1.04e7]],
        )
        root.create_dataset("msg/block1_values", (1,), h5py.vlen_dtype(np.uint8))[0] = texts
