"""Who may reach a widget, and how often. Both transports come through here."""

from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.http.request import split_domain_port

from apps.common.errors import Forbidden
from apps.common.lookup import find
from apps.common.rates import count_against_rate, subscriber_at
from apps.common.tenancy import tenant_key
from apps.surfaces.kinds import WIDGET
from apps.surfaces.models import Surface
from apps.surfaces.widget.origins import is_among
from apps.surfaces.widget.settings import WidgetSettings
from apps.tenants.access import VISITOR, Permission, authorize

# Each message brings a few syncs with it, and more of them where the widget has to poll.
REQUESTS_A_MESSAGE = 10


class OriginRefused(Forbidden):
    code = "origin-refused"


@dataclass(frozen=True)
class Caller:
    address: str
    origin: str
    host: str

    @property
    def is_tenet_itself(self) -> bool:
        """The console or the demo, under any name that this server answers to."""
        public = urlsplit(settings.TENET_PUBLIC_URL)
        is_own_host = split_domain_port(self.host)[0] in settings.ALLOWED_HOSTS
        return self.origin == f"{public.scheme}://{public.netloc}" or (
            is_own_host and self.origin.partition("://")[2] == self.host
        )


def open_widget(widget_id: UUID) -> Surface:
    authorize(VISITOR, Permission.ASK)
    return find(Surface.objects.filter(kind=WIDGET, enabled=True), widget_id)


def settings_of(widget: Surface) -> WidgetSettings:
    return WidgetSettings.model_validate(widget.settings)


def check_origin(widget: Surface, caller: Caller) -> None:
    allowed = settings_of(widget).allowed_origins
    if allowed and not caller.is_tenet_itself and not is_among(caller.origin, allowed):
        raise OriginRefused(f"The origin {caller.origin[:200]!r} is not among this widget's allowed origins.")


def count_request(caller: Caller) -> None:
    limit = settings.TENET_ADDRESS_MESSAGES_PER_MINUTE * REQUESTS_A_MESSAGE
    _count("requests", limit, "address", subscriber_at(caller.address))


def count_write(what: str, visitor_key: str, caller: Caller) -> None:
    """Narrowest first, so that what one visitor is refused does not use up everyone's allowance."""
    _count(what, settings.TENET_VISITOR_MESSAGES_PER_MINUTE, "visitor", visitor_key)
    _count(what, settings.TENET_ADDRESS_MESSAGES_PER_MINUTE, "address", subscriber_at(caller.address))
    _count(what, settings.TENET_WIDGET_MESSAGES_PER_MINUTE, "tenant")


def _count(what: str, limit: int, each: str, who: str = "") -> None:
    refusal = f"Too many {what}: the limit is {limit} a minute for one {each}."
    count_against_rate(tenant_key("widget", what, each, who), per_minute=limit, refusal=refusal)
