"""Django's settings. docs/guides/deployment.md lists the environment variables."""

import hashlib
import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import environ

from viver import APPS, __version__
from viver.errors import ViverError
from viver.home import Home

env = environ.Env()
HOME = Home.current()
PAGES = Path(__file__).resolve().parent.parent / "templates"


def _require(package: str, extra: str, variable: str) -> None:
    if not find_spec(package):
        raise ViverError(
            f"{variable} needs {package}. In Viver's source folder, run: pip install '.[{extra}]'"
        )


def _one_of(variable: str, *choices: str) -> str:
    """The variable's value. The first choice is the default."""
    value = env.str(variable, default="").lower() or choices[0]
    if value not in choices:
        raise ViverError(f"{variable} must be one of: {', '.join(choices)}.")
    return str(value)


DEBUG = env.bool("VIVER_DEBUG", default=False)
SECRET_KEY = env.str("VIVER_SECRET_KEY", default="") or HOME.secret_key()
DEMO_KEY = env.str("VIVER_DEMO_KEY", default="")
METRICS_TOKEN = env.str("VIVER_METRICS_TOKEN", default="")

SITE_URL = env.str("VIVER_URL", default="").rstrip("/")
_site = urlsplit(SITE_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("VIVER_ALLOWED_HOSTS", default=[])]
if _site.hostname:
    ALLOWED_HOSTS.append(_site.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
if _site.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # The default is one day, so that a lab can go back to HTTP. Browsers' preload lists ask for a year.
    SECURE_HSTS_SECONDS = env.int("VIVER_HSTS_SECONDS", default=24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
if not _site.hostname:
    # Cookies ignore the port, so homes served side by side would sign each other out.
    SESSION_COOKIE_NAME = f"viver_session_{HOME.id}"
SITE_PATH = _site.path if _site.hostname else ""
if not re.fullmatch(r"(/[\w@+~-][\w@+~.-]*)*", SITE_PATH, re.ASCII):
    raise ViverError("The path in VIVER_URL may hold only letters, digits and . _ - + ~ @ between slashes.")
if SITE_PATH:
    FORCE_SCRIPT_NAME = ""  # the URL map holds the path, so a proxy's header must not add it again
    # The host's other sites get none of these cookies, and one at its root cannot shadow them.
    SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = SITE_PATH
    _suffix = hashlib.sha256(SITE_PATH.encode()).hexdigest()[:8]
    SESSION_COOKIE_NAME = f"viver_session_{_suffix}"
    CSRF_COOKIE_NAME = f"viver_csrf_{_suffix}"
    MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # its cookie takes no path

INSTALLED_APPS = [
    *APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "viver.web.site_path.restore",
    "viver.web.middleware.observed",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "viver.web.session_cookie.Sessions",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "viver.web.middleware.Guard",
    "viver.web.middleware.bearer_tokens",
    "django.middleware.csrf.CsrfViewMiddleware",
    "viver.web.signed_out.SignInRequired",
    "viver.web.once.Once",
]
ROOT_URLCONF = "viver.web.root_urls"
WSGI_APPLICATION = "viver.wsgi.application"
APPEND_SLASH = False

_database = env.db_url_config(HOME.database_url)
if _database.get("ENGINE") != "django.db.backends.postgresql":
    raise ViverError("DATABASE_URL must name a Postgres database: postgres://USER:PASSWORD@HOST/NAME.")
_database.setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 24, "timeout": 20}
DATABASES = {"default": {**_database, "ENGINE": "viver.database"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "viver.User"
SIGN_IN_BACKEND = "django.contrib.auth.backends.ModelBackend"
AUTHENTICATION_BACKENDS = [SIGN_IN_BACKEND, "viver.sessions.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
CSRF_FAILURE_VIEW = "viver.web.root_urls.stale_form"

OIDC = {
    key: env.str(f"VIVER_OIDC_{key.upper()}", default="") for key in ("issuer", "client_id", "client_secret")
}
OIDC["name"] = env.str("VIVER_OIDC_NAME", default="") or "your organisation"
OIDC["sign_up"] = env.bool("VIVER_OIDC_SIGN_UP", default=False)
if OIDC["issuer"]:
    _require("authlib", "oidc", "VIVER_OIDC_ISSUER")
    if not OIDC["client_id"]:
        raise ViverError("VIVER_OIDC_ISSUER needs VIVER_OIDC_CLIENT_ID too.")

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PAGES],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "inference.templatetags.model_notices",
                "viver.templatetags.display",
            ],
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
                "viver.views.demo.context",
                "viver.views.oidc.context",
            ],
        },
    }
]
FORM_RENDERER = "viver.web.forms.Renderer"
STATIC_URL = f"{SITE_PATH}/static/"
STATICFILES_DIRS = [PAGES / "static"]
WHITENOISE_USE_FINDERS = True  # served from the installed package, so there is nothing to collect

MEDIA_ROOT = HOME.path / "images"
STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "viver.storage.disk.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := env.str("VIVER_STORAGE_URL", default=""):
    if urlsplit(_bucket).scheme != "s3" or not urlsplit(_bucket).netloc:
        raise ViverError("VIVER_STORAGE_URL must look like s3://BUCKET or s3://BUCKET/FOLDER.")
    _require("boto3", "s3", "VIVER_STORAGE_URL")
    STORAGES["default"] = {"BACKEND": "viver.storage.s3.S3Storage", "OPTIONS": {"url": _bucket}}

TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "viver.web.rest.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "viver.web.rest.handle_error",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Viver",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "DEFAULT_GENERATOR_CLASS": "viver.web.api_schema.SchemaGenerator",
    "SCHEMA_PATH_PREFIX": f"{SITE_PATH}/api/v1",
    "POSTPROCESSING_HOOKS": ["viver.web.reply_types.declare_errors", "viver.web.once.declare_header"],
}

CELERY_BROKER_URL = HOME.broker_url
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "format": "%(levelname)s %(name)s %(process)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": True,
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": _one_of("VIVER_LOG_FORMAT", "plain", "json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "viver": {"level": _one_of("VIVER_LOG_LEVEL", "warning", "info", "error").upper()},
    },
}

# What one person may upload in a day.
UPLOAD_QUOTA_MB = env.int("VIVER_UPLOAD_QUOTA_MB", default=2_000)
RESEARCHER_UPLOAD_QUOTA_MB = env.int("VIVER_RESEARCHER_UPLOAD_QUOTA_MB", default=100_000)
