import io
import json

import pytest

from apps.common.errors import TenetError
from apps.evals.files import read_cases, read_questions
from tests.evals.testing import RETURN, made, new_set, upload

CSV = (
    "name,question,result,contains,max_usd\n"
    'Returns,"How long, for a café order?",answered,30 days|€39,0.01\n'
    "Returns,And helmets?,handed_off,,\n"
    ",Order 007?,,007,\n"
)
CASES = [
    {
        "name": "Returns",
        "turns": [
            {
                "question": "How long, for a café order?",
                "result": ["answered"],
                "contains": ["30 days", "€39"],
                "max_usd": 0.01,
            },
            {"question": "And helmets?", "result": ["handed_off"]},
        ],
    },
    {"turns": [{"question": "Order 007?", "contains": ["007"]}]},
]
FROM_EXCEL = (
    "My tests;;;;\r\n\r\nID ;Question;Expected result;Contains;Max USD;\r\n"
    'Returns;How long, for a café order?;Answered;"30 days\n€39";0,01;\r\n'
    "Returns;And helmets? ;Handed off;;;\r\n;;;;;\r\n;Order 007?;;007;;\r\n"
)
LINES = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in CASES)


def read(content, name="cases.csv", reader=read_cases):
    return reader(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", CSV.encode("utf-16")),
        ("a.csv", CSV.replace("Returns,And", "ｒeturns,And")),
        ("a.CSV", FROM_EXCEL.encode("cp1252")),
        ("a.jsonl", LINES),
        ("a.txt", ("\n" + LINES).replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.json", json.dumps(CASES, indent=2)),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_cases(name, content):
    assert [case.model_dump(exclude_defaults=True) for case in read(content, name)] == CASES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "needs a header row"),
        ("a.csv", "question,contains\n", "no cases"),
        ("a.csv", "question,contians\nHi,x\n", "no column 'contians'"),
        ("a.csv", "question,cites,document\nHi,x,y\n", "Two columns stand for cites"),
        (
            "a.csv",
            "question,result\nHi,smalltalk\nHi, there,smalltalk\nYo,smalltalk\n",
            "Line 3: It has 3 cells",
        ),
        ("a.csv", "question,result\nHi,maybe\n", "Line 2: result: Input should be 'answered'"),
        ("a.csv", "question,schema\nHi,{\n", "Line 2: The schema is not valid JSON"),
        (
            "a.jsonl",
            '{"question": "Hi", "omits": "x"}\n\n{"question": "Hi",}',
            "Line 3: it is not valid JSON",
        ),
        ("a.jsonl", '{"question": "Hi", "omit": "x"}', "Line 1: A case has no 'omit'"),
        ("a.jsonl", '{"turns": [{"question": "Hi"}], "omits": "x"}', "belongs inside one of the `turns`"),
        ("a.jsonl", '{"question": "\\u0000"}', "NUL"),
        ("a.jsonl", '"Hi"', "A case is a JSON object"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(name, content, cause):
    with pytest.raises(TenetError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    "content",
    [
        "Where is it, please?\nCan I pay by card?\nIs it free?\n",
        'Question\n"Where is it, please?"\n\nCan I pay by card?\nIs it free?',
        "Frage\nWhere is it, please?\nCan I pay by card?\nIs it free?\n",
        "Id;Subject;Description\n1;A;Where is it, please?\n2;B;Can I pay by card?\n3;C;\n4;D;Is it free?\n",
    ],
)
def test_past_questions(content):
    asked = [case.turns[0].question for case in read(content, reader=read_questions)]
    assert asked == ["Where is it, please?", "Can I pay by card?", "Is it free?"]


def test_past_questions_in_an_unnamed_column_are_not_guessed_at():
    with pytest.raises(TenetError, match="Name one of them question"):
        read("1,Where is it?\n2,Is it free?\n", reader=read_questions)


def test_an_import_is_all_or_nothing_and_survives_an_export(acme, settings):
    path = new_set(acme, RETURN)

    def names():
        return [each["case"]["name"] for each in acme.api.get(f"{path}/cases").json()["items"]]

    refused = upload(acme, f"{path}/upload", CSV + ",Anything?,,,\n")
    assert "The case 'Anything?': It checks nothing" in refused.json()["detail"] and len(names()) == 1
    for _ in range(2):
        assert made(upload(acme, f"{path}/upload", CSV)) == {"count": 2}
    assert names() == [RETURN["question"], "Returns", "Order 007?"]
    exported = acme.api.get(f"{path}/cases.jsonl").content
    made(upload(acme, f"{path}/upload", CSV, replace="true"))
    assert names() == ["Returns", "Order 007?"]
    made(upload(acme, f"{path}/upload", exported, "a.jsonl", replace="true"))
    assert acme.api.get(f"{path}/cases.jsonl").content == exported
    settings.TENET_MAX_TEST_CASES = 1
    assert upload(acme, f"{path}/upload", CSV).status_code == 413
