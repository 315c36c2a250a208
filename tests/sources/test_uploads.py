"""From an uploaded file to the reply and its citation."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.sources.files import csv_text, deck, saved, workbook
from tests.world import eventually

pytestmark = pytest.mark.usefixtures("worker")

ANSWERS = {
    "What is the dialling code of the depot?": "007",
    "Which firmware version is the latest?": "1.10",
    "What is the region code for North America?": "NA",
    "Which formula tests the spreadsheet template?": "=1+1",
    "How do I search for either of two words?": "Type a | b in the search box.",
    "What does the last column of the invoice show?": "# of days that you rented the bike.",
    "Which key opens the main menu?": "*",
    "How do I reset the display?": 'Hold the "Mode" button for ten seconds.\nThen release it.',
    "How big is the shipping crate?": "The crate measures 20*30*40 cm.",
    "When does a parcel count as late?": "> 5 days after dispatch.",
}
ROWS = [["Topic", "Question", "Answer"], *(["Help", *pair] for pair in ANSWERS.items())]


def upload(world, name, content):
    path = f"/documents/{world.api.upload(SimpleUploadedFile(name, content)).json()['id']}"
    eventually(lambda: world.api.get(path).json()["status"] != "pending")
    return world.api.get(path).json()


def ask(world, question):
    turn = world.api.post("/ask", {"question": question}).json()
    assert turn["result"] == "answered", question
    return turn


def test_an_answer_reaches_the_customer_as_it_was_written(acme):
    document = upload(acme, "faq.csv", csv_text(ROWS).encode())
    for question, written in ANSWERS.items():
        [found] = acme.api.post("/search", {"query": question, "limit": 1, "rerank": False}).json()["results"]
        turn = ask(acme, question)
        quoted = "\n".join(citation["quote"] for citation in turn["citations"])
        assert written in document["text"] and written in found["text"] and written in quoted
        assert found["text"].count("?") == 1
        assert turn["text"].removeprefix(f"{question}\n- ").removesuffix(" [1]") == " ".join(written.split())


def test_a_value_is_given_with_its_row_and_header(acme):
    rows = [["Part", "Code", "Price"], *([f"Spoke size {size}", size, 2] for size in range(100, 120))]
    book = workbook([*rows, ["Brass bell", "007", 1.1]])
    book.active["C22"].number_format = '"€"0.00'
    upload(acme, "Parts.XLSX", saved(book))
    assert (
        "Part: Brass bell; Code: 007; Price: €1.10"
        in ask(acme, "What is the price of the brass bell?")["text"]
    )


def test_a_slide_is_cited_by_its_number(acme):
    slides = deck(
        ("Hours", "We open at nine."), ("", ""), ("Returns", "You can return a bike within 30 days.")
    )
    upload(acme, "training.pptx", saved(slides))
    (citation,) = ask(acme, "How long do I have to return a bike?")["citations"]
    assert (citation["page"], citation["quote"]) == (3, "You can return a bike within 30 days.")
