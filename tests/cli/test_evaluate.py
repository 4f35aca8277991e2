import json
import shutil

import pytest

from rtgaze import detectors
from rtgaze.cli import main
from rtgaze.detectors.parts.models import save_model
from rtgaze.evaluate import comparison, evaluate, load
from tests.detectors.required import stump


def test_evaluate_prints_a_table_or_json(capsys, arff):
    expected = evaluate(load([arff]), detector="ivt", threshold=50)
    call = ["evaluate", str(arff), "--detector", "ivt", "--set", "threshold=50"]
    assert main(call) == 0
    assert f"{expected.settled.mean_f1:.3f}" in capsys.readouterr().out
    assert main([*call, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["live"]["kappa"] == expected.live.kappa


def test_all_detectors_make_one_table_and_one_plot(capsys, arff, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr(comparison, "TIMED_SECONDS", 0.001)
    save_model(tmp_path / "irf.npz", "irf", stump(2, 50))
    call = ["evaluate", str(arff), "--detector", "all", "--models", str(tmp_path), "--set", "dispersion=0.5"]
    assert main([*call, "--published", "--plot", str(tmp_path / "all.png")]) == 0
    said = capsys.readouterr()
    rows = {line.split()[1]: line.replace("|", " ").split() for line in said.out.splitlines()[2:]}
    assert set(rows) == set(detectors.names()) - {"ihov", "icnn", "iroi"}
    expected = evaluate(load([arff]), detector="idt", dispersion=0.5).settled.mean_f1
    assert rows["idt"][1:3] == [f"{expected:.3f}", "0.473"]
    assert rows["ivmp"][-2] == "535"
    assert "left out: icnn needs a model" in said.err
    assert (tmp_path / "all.png").read_bytes().startswith(b"\x89PNG")

    assert main([*call, "--plot", str(tmp_path / "all.png")]) == 2
    assert main([*call, "--set", "dispersoin=1"]) == 2
    assert main(["evaluate", str(arff), "--published"]) == 2


def test_a_trained_model_is_used_by_name(capsys, arff, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ann_beach", "ann_street", "bo_beach"):
        shutil.copy(arff, f"{name}.arff")
    assert main(["train", "smoothed", "ann_beach.arff", "ann_street.arff", "--out", "one.npz"]) == 0
    assert "No score" in capsys.readouterr().out
    assert main(["train", "smoothed", "ann_beach.arff", "bo_beach.arff", "--set", "base=ivdt"]) == 0
    assert "Fitted without ann, and scored" in capsys.readouterr().out
    use = ["evaluate", str(arff), "--detector", "smoothed", "--set", "model=smoothed.npz"]
    assert main([*use, "--set", "base=ivdt"]) == 0
    assert main(use) == 1
    assert main(["train", "smoothed", "ann_beach.arff"]) == 2
    assert "smoothed.npz exists" in capsys.readouterr().err
