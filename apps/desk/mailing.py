from collections.abc import Iterable
from smtplib import SMTPRecipientsRefused

from apps.common.mail import send_mail


def deliver(to: str, subject: str, paragraphs: Iterable[str]) -> bool:
    """False if the mail server refuses that address for good. A fault that may pass is raised."""
    try:
        send_mail(to, subject, "\n\n".join(filter(None, paragraphs)))
    except SMTPRecipientsRefused as refusal:
        if any(code < 500 for code, _ in refusal.recipients.values()):
            raise
        return False
    return True
