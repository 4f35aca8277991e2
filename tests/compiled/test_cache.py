import os
import subprocess
import sys

import pytest

CALLEE = "from rtgaze.compiled import kernel\n@kernel\ndef answer():\n    return {}\n"
CALLER = "from rtgaze.compiled import kernel\nfrom callee import answer\n@kernel\ndef ask():\n    return answer()\n"


def python(code, **options):
    return subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True, check=True, **options)


def test_a_second_process_compiles_nothing_and_loads_no_more_than_it_needs():
    code = """
import numba.core.event, rtgaze, sys
with numba.core.event.install_recorder("numba:run_pass") as passes:
    rtgaze.detect([0, 0.01], [0, 0], [0, 0])
print(len(passes.buffer), "scipy.linalg" in sys.modules)
"""
    python(code)
    again = python(code)
    assert (again.stdout, again.stderr) == ("0 False\n", "")


def test_an_edit_to_a_callee_in_another_file_is_noticed_and_compiling_is_announced(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    code = f"import sys; sys.path.append({str(tmp_path)!r}); import caller\n"
    code += "from rtgaze.compiled.cache import entry; print(entry(caller.ask)())"
    for answer in (1, 2):
        (tmp_path / "callee.py").write_text(CALLEE.format(answer))
        run = python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
        assert run.stdout == f"{answer}\n"
        assert "compiling" in run.stderr


@pytest.mark.parametrize("constant", ["LIMIT", "config.LIMIT", "TABLE[0]"])
def test_a_change_to_a_constant_from_another_file_is_noticed(tmp_path, constant):
    (tmp_path / "callee.py").write_text("import config\nfrom config import LIMIT, TABLE\n" + CALLEE.format(constant))
    (tmp_path / "caller.py").write_text(CALLER)
    code = "import caller; from rtgaze.compiled.cache import entry; print(entry(caller.ask)())"
    runs = []
    for limit in (1, 2, 2):
        (tmp_path / "config.py").write_text(f"import numpy\nLIMIT, TABLE = {limit}, numpy.array([{limit}])")
        run = python(code, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
        runs.append((run.stdout, "compiling" in run.stderr))
    assert runs == [("1\n", True), ("2\n", True), ("2\n", False)]


def test_clients_and_the_command_line_never_load_numba():
    code = "import sys, rtgaze, rtgaze.cli; rtgaze.connect, rtgaze.open, rtgaze.Screen; rtgaze.cli.main(['--version'])"
    assert python(code + "; print('numba' in sys.modules)").stdout.endswith("False\n")
