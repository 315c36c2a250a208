from django.conf import settings

from apps.common.tenancy import current_tenant
from apps.surfaces.models import Surface

KIND = "widget"


def create_default_widget() -> Surface:
    return Surface.objects.create(kind=KIND, name="Website widget")


def default_widget() -> Surface | None:
    return Surface.objects.filter(kind=KIND).first()


def address_of(widget: Surface) -> str:
    return f"{current_tenant().slug}/{widget.id}"


def script_tag(widget: Surface) -> str:
    source = f"{settings.TENET_PUBLIC_URL}/widget.js"
    return f'<script src="{source}" data-widget="{address_of(widget)}" async></script>'
