"""Email, through the operator's server. Send it from a job, so that an outage loses nothing."""

from django.conf import settings
from django.core.mail import EmailMessage

from apps.common.database.connections import release_connection
from apps.common.errors import Unavailable


def can_send_mail() -> bool:
    return bool(settings.EMAIL_HOST)


def send_mail(to: str, subject: str, text: str) -> None:
    """Plain text, to one address."""
    if not can_send_mail():
        raise Unavailable("No email can be sent until the operator sets TENET_EMAIL_URL.")
    release_connection()
    one_line = " ".join(subject.split())
    EmailMessage(one_line, text, to=[to], headers={"Auto-Submitted": "auto-generated"}).send()
