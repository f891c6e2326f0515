import re
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples/frameworks"


def test_the_lightning_example_runs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "lightning_module.py"), run_name="__main__")
    assert re.search(r"'mIoU': 0\.\d+, 'mAP': 0\.\d+", capsys.readouterr().out)
