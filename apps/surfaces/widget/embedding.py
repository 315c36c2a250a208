from django.conf import settings

from apps.common.tenancy import current_tenant
from apps.surfaces.kinds import WIDGET
from apps.surfaces.models import Surface


def default_widget() -> Surface | None:
    return Surface.objects.filter(kind=WIDGET).first()


def is_embedded() -> bool:
    return Surface.objects.filter(embedded_at__isnull=False).exists()


def address_of(widget: Surface) -> str:
    return f"{current_tenant().slug}/{widget.id}"


def script_tag(widget: Surface) -> str:
    source = f"{settings.TENET_PUBLIC_URL}/widget.js"
    return f'<script src="{source}" data-widget="{address_of(widget)}" async></script>'
