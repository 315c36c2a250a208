"""Django's settings, taken from the environment. docs/configuration.md lists the variables."""

import hashlib
import os
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from apps.common.folders import home_folder
from tenet.environment import file_storage, mail_server, named_numbers, public_url, whole_number, words
from tenet.local.secret_key import secret_key
from tenet.local.services import database_url, redis_url
from tenet.logs import logging_settings

django_stubs_ext.monkeypatch()  # Lets `ModelAdmin[Document]` and its like be written.

MEGABYTE = 1024 * 1024

TENET_PUBLIC_URL = public_url()
TENET_ALLOW_HOSTS = words("TENET_ALLOW_HOSTS")
TENET_PLATFORM_LIMITS = named_numbers("TENET_PLATFORM_LIMITS")
TENET_MAX_MESSAGE_CHARACTERS = whole_number("TENET_MAX_MESSAGE_CHARACTERS", 16_000)
TENET_MAX_JSON_BYTES = whole_number("TENET_MAX_JSON_BYTES", 10 * MEGABYTE)
TENET_MAX_JSON_DEPTH = whole_number("TENET_MAX_JSON_DEPTH", 64)
TENET_MAX_UPLOAD_BYTES = whole_number("TENET_MAX_UPLOAD_BYTES", 100 * MEGABYTE)
TENET_MAX_PAGES = whole_number("TENET_MAX_PAGES", 5_000)
TENET_MAX_UNPACKED_BYTES = whole_number("TENET_MAX_UNPACKED_BYTES", 1024 * MEGABYTE)
TENET_MAX_TEXT_CHARACTERS = whole_number("TENET_MAX_TEXT_CHARACTERS", 20_000_000)
TENET_MAX_ARCHIVE_FILES = whole_number("TENET_MAX_ARCHIVE_FILES", 10_000)
TENET_MAX_CRAWL_PAGES = whole_number("TENET_MAX_CRAWL_PAGES", 10_000)
TENET_CRAWL_REQUESTS_PER_SECOND = whole_number("TENET_CRAWL_REQUESTS_PER_SECOND", 4)
TENET_CHUNK_WORDS = whole_number("TENET_CHUNK_WORDS", 100)
TENET_READ_MEGABYTES = whole_number("TENET_READ_MEGABYTES", 2048)
TENET_READ_SECONDS = whole_number("TENET_READ_SECONDS", 300)
TENET_TURN_SECONDS = whole_number("TENET_TURN_SECONDS", 60)
TENET_TURN_ACTIONS = whole_number("TENET_TURN_ACTIONS", 3)
TENET_TOOL_SECONDS = whole_number("TENET_TOOL_SECONDS", 20)
TENET_TOOL_RESULT_CHARACTERS = whole_number("TENET_TOOL_RESULT_CHARACTERS", 20_000)
TENET_APPROVAL_HOURS = whole_number("TENET_APPROVAL_HOURS", 72)
TENET_CONFIRMATION_MINUTES = whole_number("TENET_CONFIRMATION_MINUTES", 60)
TENET_RUN_DAYS = whole_number("TENET_RUN_DAYS", 90)
TENET_SOURCE_CHARACTERS = whole_number("TENET_SOURCE_CHARACTERS", 12_000)
TENET_TRACE_DAYS = whole_number("TENET_TRACE_DAYS", 30)
TENET_MAX_TEST_CASES = whole_number("TENET_MAX_TEST_CASES", 5_000)
TENET_MEMORY_DAYS = whole_number("TENET_MEMORY_DAYS", 180)
TENET_VISITOR_MESSAGES_PER_MINUTE = whole_number("TENET_VISITOR_MESSAGES_PER_MINUTE", 20)
TENET_ADDRESS_MESSAGES_PER_MINUTE = whole_number("TENET_ADDRESS_MESSAGES_PER_MINUTE", 120)
TENET_WIDGET_MESSAGES_PER_MINUTE = whole_number("TENET_WIDGET_MESSAGES_PER_MINUTE", 1_200)
TENET_SENDER_MESSAGES_PER_MINUTE = whole_number("TENET_SENDER_MESSAGES_PER_MINUTE", 60)

DEBUG = False
SECRET_KEY = secret_key()
SECRET_KEY_FALLBACKS = [
    key.strip() for key in os.environ.get("TENET_OLD_SECRET_KEYS", "").split(",") if key.strip()
]

_public = urlsplit(TENET_PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _public.hostname or ""]
CSRF_TRUSTED_ORIGINS = [TENET_PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _public.scheme == "https" else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # HSTS for subdomains: those hosts are not Tenet's, and may have no TLS.
    "security.W021",  # HSTS preloading: it binds the whole domain for good, which only its owner may choose.
    "security.W008",  # Django's redirect loops behind a proxy that is not listed. tenet.front_door redirects.
]
# Browsers share cookies between ports, and two homes can run side by side.
SESSION_COOKIE_NAME = f"tenet_{hashlib.sha256(TENET_PUBLIC_URL.encode()).hexdigest()[:8]}"
SESSION_ENGINE = "apps.tenants.sessions"

vars().update(mail_server())
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = os.environ.get("TENET_EMAIL_FROM", "").strip() or f"tenet@{_public.hostname}"

# Inside a tenant these tables hold the tenant's rows, and outside any they hold the platform's.
_IN_BOTH = ["apps.secrets", "apps.prompts", "apps.inference"]
SHARED_APPS = [
    "apps.console",
    "unfold",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",
    "apps.tenants",
    "apps.jobs",
    *_IN_BOTH,
]
TENANT_APPS = [
    *_IN_BOTH,
    "apps.budgets",
    "apps.policies",
    "apps.verification",
    "apps.tools",
    "apps.sources",
    "apps.conversations",
    "apps.desk",
    "apps.evals",
    "apps.explanations",
    "apps.gaps",
    "apps.memory",
    "apps.outcomes",
    "apps.webhooks",
    "apps.surfaces",
    "apps.helpdesks",
    "apps.operations",
]
INSTALLED_APPS = list(dict.fromkeys(SHARED_APPS + TENANT_APPS))
TENANT_MODEL = "tenants.Tenant"

DATABASES = {"default": dj_database_url.parse(database_url(), engine="apps.common.database")}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"]["OPTIONS"] = {
    "pool": {"min_size": 1, "max_size": 12, "timeout": 10},
    **DATABASES["default"].get("OPTIONS", {}),
}
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = redis_url()
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL]},
    }
}
# Django's caches pickle, and know nothing of tenants.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}

ROOT_URLCONF = "tenet.urls"
TENANT_CONSOLE_URLCONF = "apps.console.urls"
MIDDLEWARE = [
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "tenet.front_door.FrontDoorMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "apps.surfaces.openai.middleware.OpenAiErrorsMiddleware",
    "apps.tenants.api.gate.ApiKeyMiddleware",
    "apps.tenants.console.middleware.LocalTimeMiddleware",
    "apps.tenants.console.middleware.TenantConsoleMiddleware",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'", "'unsafe-eval'"],  # Unfold's Alpine.js compiles its attributes.
        "style-src": ["'self'", "'unsafe-inline'"],  # Unfold writes its theme into each page.
        "img-src": ["'self'", "data:"],
        "font-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "base-uri": ["'none'"],
    }
}
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

AUTH_USER_MODEL = "tenants.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "/admin/login/"
LOGIN_REDIRECT_URL = "/admin/"
PASSWORD_RESET_TIMEOUT = 3600
CSRF_FAILURE_VIEW = "apps.console.errors.stale_form"

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True  # Served from the installed packages, so there is no collectstatic step.
STORAGES = {
    "default": file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = home_folder() / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
DATA_UPLOAD_MAX_MEMORY_SIZE = TENET_MAX_JSON_BYTES

_TEAL = [
    "f0fdfa",
    "ccfbf1",
    "99f6e4",
    "5eead4",
    "2dd4bf",
    "14b8a6",
    "0f766e",
    "115e59",
    "134e4a",
    "0b3b38",
    "042f2e",
]
_SHADES = [50, *range(100, 1000, 100), 950]
UNFOLD = {
    "SITE_TITLE": "Tenet",
    "SITE_HEADER": "Tenet",
    "SITE_ICON": "/static/console/icon.svg",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/console/icon.svg"}],
    "STYLES": ["/static/console/console.css", "/static/console/shell.css"],
    "SCRIPTS": ["/static/console/console.js", "/static/desk/live.js"],
    "COLORS": {"primary": {str(shade): f"#{teal}" for shade, teal in zip(_SHADES, _TEAL, strict=True)}},
    "SHOW_HISTORY": False,
    "DASHBOARD_CALLBACK": "apps.console.overview.fill_overview",
}

LANGUAGE_CODE = os.environ.get("TENET_LANGUAGE", "").strip().lower() or "en"
LOCALE_PATHS = [Path(__file__).with_name("locale")]
FORMAT_MODULE_PATH = "apps.console.formats"
TIME_ZONE = "UTC"

LOGGING = logging_settings()
