from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.budgets.features import Feature
from apps.common.errors import TenetError
from apps.common.json_input import parse_json
from apps.inference.adapters import KINDS
from apps.tenants.console.forms import ConsoleForm, ListField


class ObjectField(forms.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            parsed = parse_json((value or "").strip() or "{}", max_depth=4, what="This")
        except TenetError as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError(_("Write a JSON object, in braces."))
        return parsed


class ProviderForm(ConsoleForm):
    base_url = forms.CharField(
        label=_("Base URL"), required=False, help_text=_("Empty for the vendor's own.")
    )
    credential = forms.CharField(
        label=_("Credential"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_(
            "A key, which is stored encrypted and never shown again, or a reference: env://, file:// or "
            "aws-sm://. Left empty, an existing one is kept."
        ),
    )
    options = ObjectField(label=_("Options"), help_text=_('For Bedrock, {"region": "eu-west-1"}.'))
    prices = ObjectField(
        label=_("Prices"),
        help_text=_(
            'Only for models with no known price. USD for a million tokens: {"*": {"input": 1, "output": 4}}.'
        ),
    )


class NewProviderForm(ProviderForm):
    name = forms.CharField(
        label=_("Name"), help_text=_("Routes name a model as this name, a slash and the model.")
    )
    kind = forms.ChoiceField(label=_("Kind"), choices=[(name, kind.label) for name, kind in KINDS.items()])
    field_order = ["name", "kind"]


class CheckupForm(ConsoleForm):
    model = forms.CharField(label=_("Model"), help_text=_("As the provider names it."))
    ability = forms.ChoiceField(
        label=_("Use it for"),
        required=False,
        choices=[("", _("What the provider mainly does")), ("chat", _("Chat")), ("embed", _("Embeddings"))],
    )


class RouteForm(ConsoleForm):
    models = ListField(
        label=_("Models"),
        required=True,
        help_text=_("provider/model. After a comma, each fallback in order."),
    )
    stronger_models = ListField(
        label=_("Stronger models"), help_text=_("To repair a draft that failed verification.")
    )
    degraded_models = ListField(
        label=_("Cheaper models"), help_text=_("For when a budget that degrades is spent.")
    )
    timeout_seconds = forms.FloatField(
        label=_("Timeout in seconds"), initial=30, help_text=_("For each attempt.")
    )
    retries = forms.IntegerField(label=_("Retries"), initial=1, help_text=_("On each model."))


class NewRouteForm(RouteForm):
    feature = forms.CharField(
        label=_("For"),
        initial=Feature.ANSWER.value,
        help_text=_(
            "answer writes the agent's replies, and serves judge and rewrite unless they have their own. "
            "chat and embeddings serve the API, and rerank the search. Or prompt:NAME, for one prompt."
        ),
    )
    field_order = ["feature"]
