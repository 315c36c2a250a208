import subprocess
import sys

from eval.drills.faults import FAULTS
from eval.drills.waiting import PATIENCE_SECONDS
from tests.local.homes import ROOT


def test_every_fault_is_survived(tmp_path):
    """How soon service is back is for an idle machine to say."""
    options = ["--quick", "--messages", "40", "--within", str(PATIENCE_SECONDS), "--log", tmp_path / "log"]

    done = subprocess.run(
        [sys.executable, "-m", "eval.drills", *options], cwd=ROOT, capture_output=True, text=True
    )

    assert done.returncode == 0, f"{done.stdout}{done.stderr}Tenet's log is in {tmp_path}"
    assert done.stdout.count(" s | Met |") == len(FAULTS)
    assert "| Uncertain sends retried, and so shown twice | 0 |" not in done.stdout
