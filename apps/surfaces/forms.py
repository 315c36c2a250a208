from django import forms
from django.utils.translation import gettext_lazy as _

from apps.conversations.rollout import Rollout
from apps.tenants.console.forms import ConsoleForm, LinesField, LongText

ROLLOUT_MEANINGS = {
    Rollout.LIVE: _("The agent sends its verified answers by itself."),
    Rollout.DRAFT_ONLY: _("Each answer waits at the desk until staff approve it."),
    Rollout.PAUSED: _("The agent answers nothing, and every message goes to the desk."),
}


class NameForm(ConsoleForm):
    name = forms.CharField(label=_("Name"), help_text=_("Only staff see it."))


class RolloutForm(ConsoleForm):
    rollout = forms.ChoiceField(label=_("Rollout"), choices=Rollout.choices)


class NewWidgetForm(RolloutForm, NameForm):
    pass


class WidgetSettingsForm(ConsoleForm):
    name = forms.CharField(
        label=_("Title"), required=False, max_length=80, help_text=_("If empty, the tenant's name.")
    )
    greeting = LongText(
        label=_("Greeting"),
        required=False,
        max_length=1000,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("If empty, a standard one in the visitor's language."),
    )
    suggestions = LinesField(label=_("Suggested questions"), help_text=_("Up to four, one on each line."))
    color = forms.CharField(
        label=_("Colour"), help_text=_("Such as #0f766e. Text and links adjust themselves to stay readable.")
    )
    position = forms.ChoiceField(label=_("Corner"), choices=[("right", _("Right")), ("left", _("Left"))])
    allowed_origins = LinesField(
        label=_("Allowed origins"),
        help_text=_("One on each line: https://example.com or https://*.example.com. If empty, any site."),
    )
    allow_anonymous = forms.BooleanField(
        label=_("Anonymous visitors may write"),
        required=False,
        help_text=_("If not, your site must sign each visitor's identity."),
    )


class RotationForm(ConsoleForm):
    keep_previous = forms.BooleanField(
        label=_("Keep the old secret working for 24 hours"),
        required=False,
        initial=True,
        help_text=_("This gives you time to update your site. Turn it off if the old secret has leaked."),
    )
