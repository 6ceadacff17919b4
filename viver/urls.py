"""The addresses of accounts, jobs, uploads and the system pages."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView

from viver.api import accounts as accounts_api
from viver.api import images as images_api
from viver.api import jobs as jobs_api
from viver.api import system as system_api
from viver.views import accounts, demo, jobs, offers, oidc, person, system

urlpatterns = [
    path("healthz", system.healthz, name="healthz"),
    path("metrics", system.metrics),
    path("system", system.system, name="system"),
    path("system/gc", system.free_space, name="free-space"),
    path("system/audit-log", system.log, name="activity-log"),
    path("oidc/begin", oidc.begin, name="oidc-begin"),
    path("oidc/return", oidc.come_back, name="oidc-return"),
    path("oidc/unlink", oidc.unlink, name="oidc-unlink"),
    path("login", accounts.Login.as_view(), name="login"),
    path("logout", accounts.Logout.as_view(), name="logout"),
    path("password/<str:uidb64>/<str:token>", accounts.SetPassword.as_view(), name="set-password"),
    path("account", accounts.account, name="account"),
    path("account/password", accounts.ChangePassword.as_view(), name="change-password"),
    path("account/tokens/<int:token_id>/revoke", accounts.revoke_token, name="revoke-token"),
    path("people", accounts.people, name="people"),
    path("people/<str:name>", accounts.change_person, name="change-person"),
    path("people/<str:name>/account", person.page, name="person"),
    path("people/<str:name>/erasure", person.erasure, name="erasure"),
    path("people/<str:name>/sign-out", person.sign_out, name="sign-out-person"),
    path("people/<str:name>/tokens/<int:token_id>/revoke", person.revoke_token, name="revoke-persons-token"),
    path("start", offers.leave, name="leave-offer"),
    path("start/<str:offer>", offers.offer_page, name="offer"),
    path("demo", demo.switch, name="demo-switch"),
    path("demo/<str:key>", demo.enter, name="demo-enter"),
    path("jobs", jobs.job_list, name="jobs"),
    path("jobs/<int:job_id>", jobs.job_page, name="job"),
    path("jobs/<int:job_id>/progress", jobs.progress, name="job-progress"),
    path("jobs/<int:job_id>/deletion", jobs.deletion, name="job-deletion"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/doctor", system_api.doctor),
    path("api/v1/doctor/deep", system_api.check_images),
    path("api/v1/gc", system_api.free_space),
    path("api/v1/audit-log", system_api.log),
    path("api/v1/me", accounts_api.me),
    path("api/v1/tokens", accounts_api.tokens),
    path("api/v1/tokens/<int:token_id>", accounts_api.token),
    path("api/v1/users", accounts_api.users),
    path("api/v1/users/<str:name>", accounts_api.user),
    path("api/v1/users/<str:name>/password-link", accounts_api.password_link),
    path("api/v1/users/<str:name>/erasure", accounts_api.erasure),
    path("api/v1/users/<str:name>/sign-out", accounts_api.sign_out),
    path("api/v1/users/<str:name>/tokens", accounts_api.user_tokens),
    path("api/v1/users/<str:name>/tokens/<int:token_id>", accounts_api.user_token),
    path("api/v1/images", images_api.upload, name="api-upload"),
    path("api/v1/images/<str:ticket>", images_api.preview, name="api-preview"),
    path("api/v1/jobs", jobs_api.job_list),
    path("api/v1/jobs/<int:job_id>", jobs_api.job),
    path("api/v1/jobs/<int:job_id>/deletion", jobs_api.deletion),
    path("api/v1/jobs/<int:job_id>/archive", jobs_api.archive),
    path("api/v1/jobs/<int:job_id>/cancel", jobs_api.cancel),
    path("api/v1/jobs/<int:job_id>/resume", jobs_api.resume),
]
