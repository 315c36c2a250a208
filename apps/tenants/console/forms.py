import json
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from apps.common.errors import TenetError
from apps.common.json_input import parse_json
from apps.common.validation import split_scopes

_STYLED: dict[type[forms.Widget], type[forms.Widget]] = {
    forms.TextInput: widgets.UnfoldAdminTextInputWidget,
    forms.EmailInput: widgets.UnfoldAdminEmailInputWidget,
    forms.NumberInput: widgets.UnfoldAdminIntegerFieldWidget,
    forms.Textarea: widgets.UnfoldAdminTextareaWidget,
    forms.Select: widgets.UnfoldAdminSelectWidget,
    forms.CheckboxInput: widgets.UnfoldBooleanSwitchWidget,
    forms.ClearableFileInput: widgets.UnfoldAdminFileFieldWidget,
    forms.PasswordInput: widgets.UnfoldAdminPasswordWidget,
}


class ConsoleForm(forms.Form):
    """Gathers what an operation takes. The rules are in the function that the operation calls."""

    def __init__(self, **options: Any) -> None:
        super().__init__(label_suffix="", **options)
        for field in self.fields.values():
            if styled := _STYLED.get(type(field.widget)):
                field.widget = styled(attrs=field.widget.attrs)
                if isinstance(field, forms.ChoiceField):
                    field.widget.choices = field.choices


class ListField(forms.CharField):
    """Short values, typed with commas between them."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return split_scopes(super().clean(value))


class LongText(forms.CharField):
    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")  # Browsers send CRLF.


def text_box(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "dir": "auto"})


class LinesField(LongText):
    """Values typed one on each line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class JsonText(LongText):
    """What was typed comes back as it was typed, if there is an error."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        style = "font-family: ui-monospace, monospace"
        box = forms.Textarea({"rows": rows, "dir": "ltr", "spellcheck": "false", "style": style})
        super().__init__(widget=box, **options)

    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict | list) else value

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return parse_json(text, max_depth=settings.TENET_MAX_JSON_DEPTH, what="This") if text else None
        except TenetError as error:
            raise forms.ValidationError(str(error)) from None


def held_scopes() -> ListField:
    return ListField(label=_("Scopes"), help_text=_("Separated by commas. An admin holds every scope."))
