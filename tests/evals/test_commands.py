import pytest

from apps.evals.models import CaseRun
from tests.operations.installations import refusal

CASES = "question,result\nDo you sell kayaks?,handed off\n"


@pytest.mark.parametrize(
    ("command", "flag", "name", "cause"),
    [
        ("eval", "--output", "missing/report.json", "there is no folder"),
        ("eval", "--junit", ".", "Name a file"),
        ("eval", "--csv", "cases.csv", "would overwrite the questions"),
        ("replay", "--csv", "cases.csv", "would overwrite the questions"),
    ],
)
def test_a_report_with_no_place_to_go_is_refused_before_the_run(acme, tmp_path, command, flag, name, cause):
    (cases := tmp_path / "cases.csv").write_text(CASES)
    assert cause in refusal(command, "--tenant", "acme", cases, flag, tmp_path / name)
    assert cases.read_text() == CASES
    with acme.enter():
        assert not CaseRun.objects.exists()
