import json
import tomllib

import pytest

from apps.budgets.caps import set_cap
from apps.budgets.models import Budget
from apps.common.errors import Forbidden
from apps.common.tenancy import outside_tenants
from apps.inference.models import Provider
from apps.inference.providers import add_provider
from apps.inference.routes import set_route
from apps.operations.one_file.applying import apply_file
from apps.operations.one_file.exporting import export_file
from apps.policies.policy import current_policy
from apps.prompts import changes as prompts
from apps.prompts.content import Content
from apps.prompts.models import Prompt
from apps.prompts.registry import resolve_prompt
from apps.secrets.references import resolve
from apps.sources.models.sync import Source
from apps.surfaces.configuration import create_surface
from apps.surfaces.kinds import KINDS
from apps.surfaces.models import Surface
from apps.tenants.access import SYSTEM, Actor
from apps.tenants.models import AuditEvent, Role
from tests.operations.files import WHOLE, apply, export, exported, faults_of, traces

PASTED = "sk-pasted-0123456789-0123456789-0123456789"
WIDGET = '[[surfaces]]\nkind = "widget"\nname = "Shop"\n'
API = WIDGET.replace("widget", "api")
PROVIDER = '[[providers]]\nname = "main"\nkind = "openai"\n'
NEW_PROVIDER = '[[providers]]\nname = "new"\nkind = "ollama"\n'
ROUTE = '[[routes]]\nfeature = "answer"\nmodels = ["main/a"]\n'
SOURCE = '[[sources]]\naddress = "https://help.example.com/"\n'
PROMPT = '[[prompts]]\nname = "triage"\n'


def test_a_file_configures_every_section_in_its_authors_name(in_acme):
    admin = Actor.of(in_acme.member(Role.ADMIN))
    earlier = list(AuditEvent.objects.values_list("id", flat=True))
    apply_file(WHOLE.encode(), actor=admin)

    shop = Surface.objects.get(name="Shop")
    assert (shop.rollout, shop.settings["greeting"]) == ("draft_only", "Grüß dich!")
    assert shop.secrets == {"signing_secret": "file://signing"}
    assert Surface.objects.get(kind="api").name == "Our app"
    assert Source.objects.get(kind="website").scopes == ["partners", "staff"]
    assert Source.objects.get(kind="s3").credential == "file://bucket"
    assert exported("routes")[0]["models"] == ["main/small", "main/large"]
    assert Provider.objects.get().prices == {"*": {"input": "0.1", "output": "4"}}
    prompt = resolve_prompt("triage")
    assert (prompt.system, prompt.variables) == ("Sort the ticket.\nBe brief.\n", ("ticket",))
    assert json.dumps(prompt.output_schema["properties"]).startswith('{"why": {"const": null}')
    policy = current_policy()
    assert (policy.tone, policy.redacted_kinds) == ("Plain and warm.", {"card", "email"})
    assert policy.screen_input("I will call my lawyer").action == "hand_off"
    assert [policy.principles[n].text for n in (2, 13)] == ["Keep every condition.", "Promise no dates."]
    assert [str(each) for each in Budget.objects.all()] == [
        "$49.90 a month",
        "1,000,000 tokens a day for judge",
    ]
    assert {event.actor_id for event in AuditEvent.objects.exclude(id__in=earlier)} == {admin.id}


def test_applying_again_or_applying_the_export_leaves_no_trace(in_acme):
    apply(WHOLE)
    before = traces()
    assert apply(WHOLE).changes == []
    again = apply(export(), prune=True)
    assert (again.changes, again.kept) == ([], [])
    assert traces() == before


def test_a_dry_run_shows_what_a_real_run_does_and_leaves_no_trace(in_acme):
    before = traces()
    preview = apply(WHOLE, dry_run=True)
    assert traces() == before
    assert apply(WHOLE).changes == preview.changes

    edited = WHOLE.replace("49.90", "60").replace("Be brief.", "Say why.").replace('"#AA00FF"', '"#000000"')
    lines = [line for line in apply(edited, dry_run=True).lines() if not line.startswith("Note")]
    assert lines[:8] == [
        "~ surfaces: Shop (widget)",
        '    settings.color: "#aa00ff" -> "#000000"',
        "~ prompts: triage",
        "    system:",
        "      - Be brief.",
        "      + Say why.",
        "~ budgets: month, usd, reject",
        "    usd: 49.9 -> 60",
    ]
    assert lines[-1] == "Dry run: 0 to add, 3 to change, 0 to remove. Nothing was changed."


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_fault_in_the_last_entry_undoes_all_before_it(in_acme, dry_run):
    before = traces()
    assert list(faults_of(WHOLE.replace("1e6", "-1"), dry_run=dry_run)) == ["budgets[1].tokens"]
    assert traces() == before


def test_what_an_owner_refuses_is_put_down_to_its_key(in_acme):
    apply(PROVIDER + 'credential = "file://key"\n' + SOURCE + PROMPT + 'system = "Sort."')
    cases = [
        (API + API.replace("Shop", "App"), "surfaces[1]", "surfaces[0] is 'Shop (api)' too"),
        (API + WIDGET + 'settings.position = "top"', "surfaces[1].settings.position", "'right' or 'left'"),
        (WIDGET + 'settings.suggestions = ["Hi", ""]', "surfaces[0].settings.suggestions[1]", "at least 1"),
        (WIDGET + WIDGET, "surfaces[1]", "surfaces[0] is 'Shop (widget)' too"),
        (WIDGET.replace("Shop", " "), "surfaces[0].name", "empty"),
        (API + "enabled = false", "surfaces[0].enabled", "cannot be turned off"),
        (SOURCE + SOURCE.replace("https://", ""), "sources[1]", "sources[0] is"),
        (SOURCE.replace("https", "ftp"), "sources[0].address", "must look like"),
        (SOURCE + 'kind = "sitemap"', "sources[0].kind", "cannot change"),
        (SOURCE.replace("help", "docs") + 'kind = "wiki"', "sources[0].kind", "one of"),
        (SOURCE + 'scopes = ["a,b"]', "sources[0].scopes", "comma"),
        (SOURCE + "interval_minutes = 1", "sources[0].interval_minutes", "5 minutes"),
        (PROVIDER.replace("openai", "mistral"), "providers[0].kind", "cannot change"),
        (PROVIDER.replace("main", "other"), "providers[0].credential", "needs a credential"),
        (PROVIDER.replace("main", "a b"), "providers[0].name", "letters"),
        (PROVIDER + 'options.region = "eu"', "providers[0].options", "no option"),
        (NEW_PROVIDER.replace("ollama", "lama"), "providers[0].kind", "one of"),
        (NEW_PROVIDER + ROUTE.replace("main", "new"), "providers[0].base_url", "needs a base URL"),
        (ROUTE + 'degraded_models = ["main/b", "gone/c"]', "routes[0].degraded_models[1]", "no provider"),
        (ROUTE.replace("answer", "answers"), "routes[0].feature", "no feature"),
        (ROUTE.replace("answer", "prompt:gone"), "routes[0].feature", "no prompt"),
        (ROUTE.replace('"main/a"', ""), "routes[0].models", "at least one"),
        (ROUTE + "retries = 9", "routes[0].retries", "0 to 3"),
        (ROUTE + "timeout_seconds = 0", "routes[0].timeout_seconds", "above 0"),
        (PROMPT + 'system = ""', "prompts[0].system", "needs system text"),
        (PROMPT + "published = false", "prompts[0].published", "is published"),
        (PROMPT + """output_schema = '{"type": 1}'""", "prompts[0].output_schema", "not valid"),
        (PROMPT + 'tools = ["a b"]', "prompts[0].tools", "not valid"),
        (PROMPT.replace("triage", "Triage"), "prompts[0].name", "lower-case"),
        (PROMPT.replace("triage", "tenet.check") + 'system = "{{x}}"', "prompts[0].system", "no variables"),
        ('[policies]\ndenied_keys = ["-"]', "policies.denied_keys", "a letter"),
        (f'[policies]\ntone = "{"a" * 4001}"', "policies.tone", "limit"),
        (
            '[[policies.rules]]\nname = "a"\npattern = "("\nmatch = "regex"',
            "policies.rules[0].pattern",
            "RE2",
        ),
        ('[[policies.principles]]\ntext = ""', "policies.principles[0].text", "empty"),
    ]
    for text, key, words in cases:
        faults = faults_of(text)
        assert list(faults) == [key] and words in faults[key], text


def test_what_the_file_leaves_out_is_kept_and_mentioned(in_acme):
    apply(WHOLE)
    report = apply("budgets = []\n" + SOURCE + "paused = true")
    assert [(change.action, change.lines()) for change in report.changes] == [
        ("change", ["paused: false -> true"])
    ]
    assert [each.section for each in report.kept] == ["budgets", "budgets", "sources"]
    assert [note.partition(":")[0] for note in report.notes] == ["sources[0].scopes", "sources[0].exclude"]
    assert Budget.objects.count() == Source.objects.count() == 2


def test_pruning_reaches_only_the_sections_that_the_file_has(in_acme):
    apply(WHOLE)
    with outside_tenants():
        set_cap(in_acme.tenant, "month", "usd", 500, actor=SYSTEM)
    before = traces()
    text = "surfaces = []\nbudgets = []\nproviders = []\nroutes = []\npolicies.principles = []\n" + SOURCE
    preview = apply(text, prune=True, dry_run=True)
    assert traces() == before
    assert apply(text, prune=True).changes == preview.changes

    left = tomllib.loads(export())
    assert list(left) == ["format", "surfaces", "sources", "prompts", "policies", "retention"]
    assert {each["kind"] for each in left["surfaces"]} == {
        name for name in KINDS if KINDS[name].built_in_name
    }
    assert [each["scopes"] for each in left["sources"]] == [["partners", "staff"]]
    assert left["policies"]["tone"] and left["policies"]["rules"] and "principles" not in left["policies"]
    assert Budget.objects.get().platform_cap


def test_pruning_what_is_still_used_is_refused(in_acme):
    apply(WHOLE)
    before = traces()
    faults = faults_of("providers = []\nsources = []", prune=True)
    assert faults["providers"].startswith("'main' cannot be removed. The route")
    assert traces() == before


def test_a_prompt_gets_a_version_only_for_new_wording_and_keeps_its_history(in_acme):
    apply(PROMPT + 'system = "One."\npublished = false')
    assert exported("prompts")[0]["published"] is False
    apply(PROMPT + "published = true")
    prompt = Prompt.objects.get()
    prompts.add_version(prompt, Content("Somebody's draft."), actor=SYSTEM)
    apply(PROMPT + 'system = "One."\ndescription = "Sorts."')
    assert (resolve_prompt("triage").version, prompt.versions.count()) == (1, 2)

    apply(PROMPT + 'system = "Two."')
    apply("prompts = []", prune=True)
    assert exported("prompts") == [] and prompt.versions.count() == 3
    apply(PROMPT + 'system = "Two."')
    assert (resolve_prompt("triage").version, prompt.versions.count()) == (3, 3)


def test_a_name_that_two_surfaces_share_is_ambiguous(in_acme):
    create_surface("widget", "Shop", actor=SYSTEM)
    create_surface("widget", "Shop", actor=SYSTEM)
    assert "'Shop (widget)' is ambiguous: 2 have that name" in faults_of(WIDGET)["surfaces[0]"]
    assert export().count("is ambiguous") == 2


def test_a_name_that_only_looks_the_same_is_the_same_surface(in_acme):
    widget = create_surface("widget", "Caf\u00e9 shop", actor=SYSTEM)
    apply(WIDGET.replace("Shop", "Cafe\u0301\u00a0shop"), prune=True)
    assert Surface.objects.get(kind="widget").id == widget.id


def test_a_pasted_secret_is_refused_without_being_repeated(in_acme):
    before = traces()
    for typed in (PASTED, f"https://me:{PASTED}@example.com", f"env://{PASTED}", f"store://{PASTED}"):
        starts = [f"{WIDGET}secrets.signing_secret", f"{SOURCE}credential", f"{PROVIDER}credential"]
        faults = faults_of("".join(f'{start} = "{typed}"\n' for start in starts))
        keys = ["surfaces[0].secrets.signing_secret", "sources[0].credential", "providers[0].credential"]
        assert list(faults) == keys
        assert all("file://NAME" in each and "paste the" not in each for each in faults.values())
        assert PASTED not in str(faults)
    assert traces() == before


def test_a_stored_key_stays_with_what_it_was_pasted_for(acme, neighbour):
    with acme.enter():
        provider = add_provider("main", "openai", credential=PASTED, actor=SYSTEM)
        set_route("answer", ["main/a"], actor=SYSTEM)
        create_surface("widget", "Shop", secrets={"signing_secret": PASTED}, actor=SYSTEM)
        before = text, _ = traces()
        assert PASTED not in text and f'"{provider.credential}" # A pasted key.' in text
        assert apply(text, prune=True).changes == [] and traces() == before

        assert list(faults_of(text.replace('"main"', '"copy"'))) == ["providers[0].credential"]
        moved = text.replace('base_url = ""', 'base_url = "https://elsewhere.example.com"')
        assert "Give the credential again" in faults_of(moved)["providers[0].credential"]

    with neighbour.enter():
        faults = faults_of(text)
        assert [key.partition(".")[2] for key in faults] == ["secrets.signing_secret", "credential"]
        assert "env://TENET_SECRET_NEIGHBOUR__NAME" in faults["providers[0].credential"]

        add_provider("main", "openai", credential="the-neighbours-own", actor=SYSTEM)
        create_surface("widget", "Shop", secrets={"signing_secret": "n" * 32}, actor=SYSTEM)
        report = apply(text)
        assert [change.section for change in report.changes] == ["routes"] and len(report.notes) == 2
        assert resolve(Provider.objects.get().credential).reveal() == "the-neighbours-own"


def test_a_reference_is_checked_against_the_tenant_and_noted_until_it_can_be_read(in_acme, monkeypatch):
    [message] = faults_of(PROVIDER + 'credential = "env://TENET_SECRET_NEIGHBOUR__KEY"').values()
    assert "outside this tenant's namespace" in message and "TENET_SECRET_ACME__NAME" in message
    text = PROVIDER + 'credential = "env://TENET_SECRET_ACME__KEY"'
    [note] = apply(text).notes
    assert note.startswith("providers[0].credential: Cannot read env://")
    monkeypatch.setenv("TENET_SECRET_ACME__KEY", PASTED)
    assert list(apply(text).lines()) == ["Nothing to change."]


def test_only_an_empty_reference_removes_a_secret(in_acme):
    shop = create_surface("widget", "Shop", secrets={"signing_secret": PASTED}, actor=SYSTEM)
    assert apply(WIDGET).changes == []
    [change] = apply(WIDGET + 'secrets.signing_secret = ""').changes
    assert change.lines() == [f'secrets.signing_secret: "{shop.secrets["signing_secret"]}" -> (none)']


def test_it_takes_an_admin(in_acme):
    agent = Actor.of(in_acme.member(Role.AGENT))
    with pytest.raises(Forbidden):
        apply_file(b"format = 1", actor=agent)
    with pytest.raises(Forbidden):
        export_file(actor=agent)
