"""How long the console's lists take to open, in a small tenant and in one a hundred times its size."""

import statistics
import time
from pathlib import Path
from uuid import uuid4

from django.test import Client

from apps.common.tenancy import enter_tenant
from apps.conversations.models import Handoff
from apps.tenants.access import SYSTEM
from apps.tenants.console.sites import console_url
from apps.tenants.lifecycle import create_tenant
from apps.tenants.models import Role
from apps.tenants.users import create_user, find_user, set_member
from eval.traffic import add_traffic

CONVERSATIONS = 100_000
_RUNS = 5

PAGES = {
    "Overview": "",
    "Desk": "desk/",
    "Desk, a handoff open": "desk/?handoff={handoff}",
    "Desk, mine": "desk/?view=mine",
    "Desk, closed": "desk/?view=closed",
    "Desk, a rare word": "desk/?view=closed&q=A0000005",
    "Desk, a common word": "desk/?view=closed&q=battery",
    "Desk, two common words": "desk/?view=closed&q=battery+refund",
    "Desk, two letters": "desk/?view=closed&q=zq",
    "Desk, a word in every conversation": "desk/?view=closed&q=order",
    "Alerts": "desk/alerts/",
    "Conversations": "conversations/conversation/",
    "Conversations, a far page": "conversations/conversation/?p={far}",
    "Conversations, with staff": "conversations/conversation/?mode__exact=staff",
    "Conversations, a rare word": "conversations/conversation/?q=A0000005",
    "Conversations, a common word": "conversations/conversation/?q=battery",
    "Conversations, two common words": "conversations/conversation/?q=battery+refund",
    "Conversations, two letters": "conversations/conversation/?q=zq",
    "Outcomes": "outcomes/outcome/",
    "Outcomes, rated 1": "outcomes/outcome/?rating__exact=1",
    "Knowledge gaps": "gaps/gap/",
    "Dashboard, 30 days": "dashboard/",
    "Dashboard, a year": "dashboard/?days=365",
    "Traces": "inference/trace/",
    "Webhook deliveries": "webhooks/delivery/",
    "Events": "tenants/event/",
    "Audit log": "tenants/auditevent/",
}


def run(data: Path | None, limit: int | None) -> None:
    many = limit or CONVERSATIONS
    few = max(many // 100, 200)
    small, large = _milliseconds(few), _milliseconds(many)
    print(f"{'Median in ms, for the slower of two roles':44}{few:>9,}{many:>9,}    Ratio")
    for name in PAGES:
        print(f"{name:44}{small[name]:9.0f}{large[name]:9.0f}{large[name] / small[name]:9.1f}")


def _milliseconds(conversations: int) -> dict[str, float]:
    """An agent's pages are filtered by scope. An admin's are not, and there are more of them."""
    tenant = create_tenant(f"lists-{uuid4().hex[:8]}")
    browsers = {role: Client(headers={"Host": "localhost"}) for role in (Role.ADMIN, Role.AGENT)}
    staff = []
    for role, browser in browsers.items():
        staff.append(find_user(create_user(f"{role}@{tenant.slug}.example.com", actor=SYSTEM).email))
        set_member(tenant, staff[-1], role, actor=SYSTEM)
        browser.force_login(staff[-1])
    with enter_tenant(tenant):
        add_traffic(conversations, staff)
        handoff = Handoff.objects.filter(conversation__scopes=[]).earliest("created_at")
    parts = {"handoff": handoff.id, "far": min(100, conversations // 100)}
    return {
        name: max(_time(each, console_url(tenant) + path.format(**parts)) for each in browsers.values())
        for name, path in PAGES.items()
    }


def _time(browser: Client, path: str) -> float:
    status = browser.get(path).status_code
    if status == 403:
        return 0
    if status != 200:
        raise RuntimeError(f"{path} gave {status}.")
    times = []
    for _ in range(_RUNS):
        started = time.perf_counter()
        browser.get(path)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)
