import os
from typing import Any


def logging_settings() -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": os.environ.get("TENET_LOG_LEVEL", "WARNING").upper()},
        # Django logs every error status, such as /readyz while starting. Only crashes belong in the log.
        "filters": {
            "crashes": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}
        },
        "loggers": {"django": {"handlers": []}, "django.request": {"level": "ERROR", "filters": ["crashes"]}},
    }
