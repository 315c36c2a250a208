"""For every formatter: whatever the text, the platform takes it, shows all of it and pings nobody."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.spreadsheets import as_csv
from apps.helpdesks.html_text import as_html
from apps.surfaces.bridge.values import Reply, Source
from apps.surfaces.discord import formatting as discord
from apps.surfaces.slack import formatting as slack
from apps.surfaces.teams import cards as teams
from apps.surfaces.telegram import formatting as telegram
from apps.surfaces.widget.formatting import agent_markup, staff_markup
from tests.helpdesks.markup import shown as shown_in_a_browser
from tests.platforms.common import RESERVED
from tests.surfaces.discord.fake import read_message as shown_in_discord
from tests.surfaces.slack.fake import shown as shown_in_slack
from tests.surfaces.teams.fake import read_message as shown_in_teams
from tests.surfaces.telegram.fake import Markup

CHATS = {
    "discord": (discord, shown_in_discord),
    "slack": (slack, lambda body: shown_in_slack(**body)),
    "teams": (teams, shown_in_teams),
    "telegram": (telegram, lambda body: Markup(body["text"]).seen),
}
# A fenced block is left out: it is shown as code, without its fence.
PIECES = st.sampled_from(
    [*RESERVED.split(), *"\\*_~|<>&[]()#-:.@/{}`\n\t ", "https://a.example/b_c", "{{DATE(1)}}"]
)
TEXTS = (
    st.lists(PIECES | st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=4), max_size=12)
    .map("".join)
    .filter(lambda text: text.strip() and "```" not in text)
)
LINES = TEXTS.map(lambda text: " ".join(text.split())[:150].strip())
SOURCES = st.builds(Source, st.integers(1, 99), LINES, st.just("https://a.example/?b=1&c=2"), LINES)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def squeezed(text):
    return "".join(text.split())


def words_of(nodes):
    return "".join(node if isinstance(node, str) else words_of(node[2:]) for node in nodes)


@pytest.mark.parametrize("platform", CHATS)
@seeded
@given(text=TEXTS, length=st.sampled_from([0, 0, 0, 0, 0, 4200]), sources=st.lists(SOURCES, max_size=2))
def test_a_chat_shows_all_of_a_reply_and_pings_nobody(platform, text, length, sources):
    formatter, shown = CHATS[platform]
    text = f"{text} " * (1 + length // (len(text) + 1))

    seen = [shown(body) for body in formatter.messages_of(Reply(text, tuple(sources)))]

    expected = text + "".join(f"[{each.number}] {each.title} {each.quote}" for each in sources)
    assert squeezed("".join(each.text for each in seen)) == squeezed(expected)
    assert not any(each.pings for each in seen)


@seeded
@given(TEXTS)
def test_a_help_desk_shows_all_of_a_reply_and_no_markup_but_links_and_breaks(text):
    assert squeezed(shown_in_a_browser(as_html(text), {"a", "br"})) == squeezed(text)


@seeded
@given(TEXTS.map(lambda text: f"a{text}".replace("\n", " ")))
def test_the_widget_keeps_every_letter_and_figure_that_was_verified(text):
    assert [*filter(str.isalnum, words_of(agent_markup(text)))] == [*filter(str.isalnum, text)]
    assert words_of(staff_markup(text)).startswith("a")


@seeded
@given(st.lists(st.text(" \t\r\n=+-@＝\",a1'"), min_size=1, max_size=4))
def test_a_spreadsheet_gets_every_cell_and_no_formula(row):
    [read] = csv.reader(io.StringIO(as_csv([row]).decode(), newline=""))

    for written, cell in zip(row, read, strict=True):
        assert cell in (written, f"'{written}") and not cell.lstrip().startswith(tuple("=+-@＝"))
