import json

from rtgaze.cli import main
from rtgaze.evaluate import evaluate, load


def test_evaluate_prints_a_table_or_json(capsys, arff):
    expected = evaluate(load([arff]), detector="ivt")
    assert main(["evaluate", str(arff), "--detector", "ivt"]) == 0
    assert f"{expected.settled.mean_f1:.3f}" in capsys.readouterr().out
    assert main(["evaluate", str(arff), "--detector", "ivt", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["live"]["kappa"] == expected.live.kappa
