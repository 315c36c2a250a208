from typing import Any, get_args

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput
from apps.conversations.models import Turn
from apps.evals.cases import MAX_TURNS, TURN_KEYS, CaseSpec, Expectable, read_case
from apps.evals.comparison import Tolerance
from apps.evals.models import CaseRun, CaseSet
from apps.evals.variants import TriedRoute, Variant, prompts_used, routes_used
from apps.policies.models import Caution
from apps.prompts.models import PromptVersion
from apps.tenants.console.forms import ConsoleForm, JsonText, LinesField, ListField, LongText, text_box

GROUP = _("Quality")
_RECENT_RUNS = 20


class SetForm(ConsoleForm):
    name = forms.CharField(label=_("Name"))
    description = LongText(label=_("Description"), required=False, widget=text_box(2))
    pass_percent = forms.IntegerField(
        label=_("Pass mark"),
        required=False,
        help_text=_("In percent. With none, every case must pass or, against a baseline, none get worse."),
    )
    required = forms.BooleanField(
        label=_("Required to publish"),
        required=False,
        help_text=_("A prompt or route that this set uses can change only after a passing run with it."),
    )


class NewSetForm(SetForm):
    prompt = forms.CharField(
        label=_("Prompt"), required=False, help_text=_("To test one prompt alone. Empty tests the agent.")
    )
    file = forms.FileField(label=_("Cases"), required=False, help_text=_("CSV or JSON Lines."))
    field_order = ["name", "file"]


class UploadForm(ConsoleForm):
    file = forms.FileField(
        label=_("Cases"),
        help_text=_(
            "JSON Lines, or CSV with a question column and any of name, result, cites, contains, "
            "contains_any, omits, schema, max_ms, max_usd, rubric, scopes and tags."
        ),
    )
    replace = forms.BooleanField(label=_("Remove the cases that the file leaves out"), required=False)


class ReplayForm(ConsoleForm):
    file = forms.FileField(
        label=_("Questions"), help_text=_("A CSV with a column named question, or one question on each line.")
    )


class CaseForm(ConsoleForm):
    """Its `initial` has `of_a_prompt`, and the `case` so far with a turn for each group of fields."""

    def __init__(self, *, initial: dict[str, Any], **options: Any) -> None:
        self._case, of_a_prompt = initial["case"], initial["of_a_prompt"]
        self._turns = self._case["turns"]
        fields: dict[str, forms.Field] = {
            "name": forms.CharField(label=_("Name"), required=False, help_text=_("By default, the question."))
        }
        values = dict(self._case)
        for number, turn in enumerate(self._turns, 1):
            for key, field in _turn_fields(turn, of_a_prompt=of_a_prompt).items():
                if self._turns[1:]:
                    field.label = format_lazy("{} {}: {}", _("Turn"), number, field.label)
                fields[f"{key}_{number}"] = field
                values[f"{key}_{number}"] = "|".join(turn.get(key, [])) if key == "result" else turn.get(key)
        if not of_a_prompt:
            fields["scopes"] = ListField(label=_("Scopes"), help_text=_("Ask as a customer who holds these."))
        fields["tags"] = ListField(label=_("Tags"), help_text=_("A run gives a figure for each."))
        self.base_fields = fields  # type: ignore[misc]
        super().__init__(initial=values, **options)

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        turns = [
            {key: value for key in TURN_KEYS if (value := typed.get(f"{key}_{number}")) not in (None, "", [])}
            for number in range(1, len(self._turns) + 1)
        ]
        for turn in turns:
            turn |= {"result": turn["result"].split("|")} if "result" in turn else {}
        own = {key: typed[key] for key in ("name", "scopes", "tags") if key in typed}
        try:
            return {"spec": read_case(self._case | own | {"turns": [*filter(None, turns)] or [{}]})}
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None


class FollowUpForm(CaseForm):
    def __init__(self, *, initial: dict[str, Any], **options: Any) -> None:
        case = initial["case"] | {"turns": [*initial["case"]["turns"], {}][:MAX_TURNS]}
        super().__init__(initial=initial | {"case": case}, **options)
        self.fields[f"question_{len(self._turns)}"].widget.attrs["autofocus"] = True


def case_initial(case_set: CaseSet, spec: CaseSpec | None = None) -> dict[str, Any]:
    case = {"name": spec.name, **spec.content} if spec else {"turns": [{}]}
    return {"case": case, "of_a_prompt": bool(case_set.prompt), "case_set": case_set}


def _turn_fields(turn: dict[str, Any], *, of_a_prompt: bool) -> dict[str, Any]:
    on_each_line = _("One on each line.")
    results = dict.fromkeys([*get_args(Expectable), *filter(None, ["|".join(turn.get("result", []))])])
    labels = [(each, ", ".join(str(Turn.Result(one).label) for one in each.split("|"))) for each in results]
    of_the_agent = {
        "result": forms.ChoiceField(label=_("Result"), required=False, choices=[("", _("Any")), *labels]),
        "cites": LinesField(label=_("Cites one of"), help_text=_("A title, id or URL on each line.")),
    }
    variables = {
        "variables": JsonText(label=_("Variables"), rows=3, required=False, help_text=_("A JSON object."))
    }
    return {
        "question": LongText(label=_("Question"), required=False, widget=text_box(2)),
        **(variables if of_a_prompt else of_the_agent),
        "contains": LinesField(label=_("Says all of"), help_text=on_each_line),
        "contains_any": LinesField(label=_("Says one of"), help_text=on_each_line),
        "omits": LinesField(label=_("Says none of"), help_text=on_each_line),
        "rubric": LongText(
            label=_("Rubric"), required=False, widget=text_box(2), help_text=_("The judge model decides it.")
        ),
        "schema": JsonText(label=_("JSON Schema"), rows=2, required=False),
        "max_ms": forms.IntegerField(label=_("Most milliseconds"), required=False),
        "max_usd": forms.FloatField(label=_("Most dollars"), required=False),
    }


class RunForm(ConsoleForm):
    version = forms.ChoiceField(label=_("Prompt to try"), required=False)
    feature = forms.ChoiceField(label=_("Route to try"), required=False)
    models = ListField(label=_("Its models"), help_text=_("provider/model. Empty tries without that route."))
    stronger_models = ListField(label=_("Its stronger models"), help_text=_("Empty keeps the route's own."))
    baseline = forms.ChoiceField(
        label=_("Compare with"),
        required=False,
        help_text=_("With none, a prompt or route that you try is compared with what is live."),
    )
    cases = forms.IntegerField(label=_("New failures to tolerate"), min_value=0, initial=0, required=False)
    any_cost = forms.BooleanField(label=_("Accept a higher cost and more model calls"), required=False)

    def __init__(self, *, initial: dict[str, Any], **options: Any) -> None:
        super().__init__(**options)
        case_set: CaseSet = initial["case_set"]
        versions = PromptVersion.objects.filter(
            prompt__name__in=prompts_used(case_set.prompt), prompt__retired_at=None, retired_at=None
        ).select_related("prompt")
        ended = case_set.runs.filter(stored_summary__isnull=False).exclude(kind=CaseRun.Kind.CALIBRATION)
        choices: dict[str, list[tuple[str, object]]] = {
            "version": [(f"{each.prompt.name}={each.number}", str(each)) for each in versions],
            "feature": [(name, name) for name in routes_used(case_set.prompt)],
            "baseline": [
                (str(run.id), run.described) for run in ended.defer("baseline_cases")[:_RECENT_RUNS]
            ],
        }
        for name, listed in choices.items():
            vars(self)["fields"][name].choices = [("", _("None")), *listed]

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if self.errors:
            return typed
        if (typed["models"] or typed["stronger_models"]) and not typed["feature"]:
            raise forms.ValidationError(_("Choose the route that these models are for."))
        name, _equals, number = typed["version"].rpartition("=")
        route = TriedRoute(models=typed["models"], stronger_models=typed["stronger_models"] or None)
        variant = Variant(
            prompt_versions={name: int(number)} if name else {},
            routes={typed["feature"]: route} if typed["feature"] else {},
        )
        tolerance = Tolerance(cases=typed["cases"] or 0, any_cost=typed["any_cost"])
        return {"variant": variant, "tolerance": tolerance, "baseline": typed["baseline"]}


class CautionForm(forms.Form):
    preset = forms.TypedChoiceField(choices=Caution.choices, required=False, empty_value=None)
    threshold = forms.FloatField(required=False)
    support_threshold = forms.FloatField(required=False)
