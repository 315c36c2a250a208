import json

from tests.world import eventually


def test_a_tenant_goes_back_to_its_backup_while_tenet_runs(stack, tmp_path):
    def answer():
        return api.post("/ask", json={"question": "How long do I have to return a bike?"}).json()["text"]

    def teach(days):
        text = f"You can return any bike within {days} days of delivery."
        api.post("/documents", json={"external_id": "returns", "title": "Returns", "text": text})
        eventually(lambda: api.get("/documents?status=ready").json()["count"] == 1)

    with stack.new_tenant("rewound") as api:
        teach(30)
        made = stack.run("backup", tmp_path / "backup.zip", "--tenant", "rewound")
        assert made.returncode == 0, made.stderr
        teach(14)
        assert "14 days" in answer()
        restored = stack.run("restore", tmp_path / "backup.zip", "--replace")
        assert restored.returncode == 0, restored.stderr
        assert "30 days" in answer()


def test_the_doctor_sees_every_process(stack):
    def sees_them():
        report = json.loads(stack.run("doctor", "--json").stdout)
        assert report["skipped"] == []
        return all(each["check"] != "processes" for each in report["findings"])

    eventually(sees_them)  # A process that an earlier test killed may still be starting.
