"""A head of support adds a folder of files, checks what was understood, and corrects an answer."""

import os
import re
import signal

import psutil
from playwright.sync_api import expect

from tests.stack import screenshot
from tests.world import eventually

FILES = {
    "policies/Gift cards.md": "# Gift cards\n\nA gift card is valid for three years.\n\n## Lost cards\n\n"
    "We replace a lost gift card once if you still have the receipt.",
    "policies/faq.csv": "Question;Answer\r\nDo you sell unicycles?;No, we sell only two-wheelers.\r\n",
    "workshop/faq.csv": "Question,Answer\nDo you repair scooters?,We repair no scooters.\n",
    "workshop/scan.pdf": "This is no PDF.",
    "workshop/photo.jpg": "A photo.",
    "workshop/.hidden.txt": "A stray file.",
}


def test_from_a_folder_of_files_to_a_corrected_answer(stack, new_page, tmp_path):
    for name, text in FILES.items():
        (tmp_path / "help" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "help" / name).write_text(text)
    page = new_page()
    stack.sign_in(page)
    page.get_by_role("link", name=re.compile("Larkspur Cycles.*Open its console")).click()
    page.goto(f"{page.url}sources/document/do/upload/")
    page.get_by_label("Or choose a whole folder").set_input_files(tmp_path / "help")
    expect(page.get_by_role("status")).to_have_text("Files to upload: 4. Files of other kinds, left out: 1.")
    screenshot(page, "knowledge-upload")
    page.get_by_role("button", name="Upload files").click()
    expect(page.get_by_role("link", name="1 failed")).to_be_visible()
    expect(page.get_by_role("row", name="Gift cards").first).to_contain_text("Ready")
    expect(page.get_by_text("Indexing:")).to_have_count(0)
    screenshot(page, "knowledge-documents")
    documents = page.url

    page.get_by_role("link", name="scan.pdf").click()
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    screenshot(page, "knowledge-failed")

    page.goto(documents)
    page.get_by_role("link", name="Test a search").click()
    page.get_by_label("Question").fill("Will you replace a lost gift card?")
    page.get_by_role("button", name="Test a search").click()
    expect(page.locator(".tenet-ranked .best")).to_have_count(4)
    screenshot(page, "knowledge-search")
    page.get_by_role("link", name="Gift cards").first.click()
    expect(page.get_by_text("We replace a lost gift card once")).to_be_visible()
    page.get_by_role("button", name="Disable").click()
    expect(page.get_by_text("disabled: the agent does not use it")).to_be_visible()
    screenshot(page, "knowledge-document")

    page.get_by_role("link", name="Approved answers").click()
    page.get_by_role("link", name="Write an answer").click()
    page.get_by_label("Question").fill("Do you sell unicycles?")
    page.get_by_label("Answer").fill("Yes, since this spring we sell one unicycle.")
    page.get_by_role("button", name="Write an answer").click()
    screenshot(page, "knowledge-approved")
    assert "since this spring" in stack.run("ask", "--tenant", "demo", "do you sell a unicycle").stdout


def test_a_job_whose_worker_was_killed_resumes_with_no_duplicate_chunks(stack):
    api = stack.new_tenant("killed")
    text = "\n\n".join(f"## Part {n}\n\n" + f"Part {n} weighs {n} grams. " * 4 for n in range(300))
    path = (
        "/documents/"
        + api.post("/documents", json={"external_id": "a", "title": "Parts", "text": text}).json()["id"]
    )
    eventually(lambda: api.get(f"{path}/chunks").json()["count"])
    [worker] = [
        child for child in psutil.Process(stack.pid).children() if "indexing" in " ".join(child.cmdline())
    ]
    os.kill(worker.pid, signal.SIGKILL)
    assert api.get(path).json()["status"] == "pending"
    eventually(lambda: api.get(path).json()["status"] == "ready")
    assert api.get(f"{path}/chunks").json()["count"] == 300
    found = api.post("/search", json={"query": "Part 299", "limit": 100}).json()["results"]
    assert len({result["start"] for result in found}) == 100
