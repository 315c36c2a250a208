import pytest

from apps.common.markup import label, plain


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Select **Cancel**, *then* `OK`.", "Select Cancel, then OK."),
        ("See [the **form**](https://a.example/é_x_ 'Form').", "See the form (https://a.example/é_x_)."),
        (
            "[https://a.example](https://a.example) or <https://b.example>",
            "https://a.example or https://b.example",
        ),
        ("[help@a.example](mailto:help@a.example)", "help@a.example"),
        ("[Below](#below)", "Below"),
        ("**https://a.example/_x_/y**.", "https://a.example/_x_/y."),
        ("![A bike](bike.png) Ride.", "Ride."),
        ("Now ~~€40~~ €30", "Now €30"),
        ("Set user_id to <your id>, 2 * 3 * 4", "Set user_id to <your id>, 2 * 3 * 4"),
        (r"Terms \* conditions &amp; fees", "Terms * conditions & fees"),
        ("one<br>two\r\n> three", "one two three"),
    ],
)
def test_plain(markdown, expected):
    assert plain(markdown) == expected


def test_a_label_has_no_addresses():
    assert label("[**Returns**](https://a.example)") == "Returns"


def test_long_text_keeps_every_word():
    assert plain("*a* " + "word " * 3000) == "a" + " word" * 3000
