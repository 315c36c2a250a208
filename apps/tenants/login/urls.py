"""Under /admin/, outside any tenant."""

from collections.abc import Callable

from django.contrib.auth.views import LogoutView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache

from apps.tenants.login import account, entrance
from apps.tenants.models import User


def _own(view: Callable[[HttpRequest, User], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    @never_cache
    def serve(request: HttpRequest) -> HttpResponse:
        if not isinstance(request.user, User):
            return redirect_to_login(request.get_full_path())
        return view(request, request.user)

    return serve


app_name = "login"
urlpatterns = [
    path("login/", never_cache(entrance.log_in), name="log_in"),
    path("login/code/", never_cache(entrance.give_code), name="code"),
    path("logout/", LogoutView.as_view(), name="log_out"),
    path("reset/", never_cache(entrance.forgot_password), name="forgot"),
    path("reset/<uuid:user_id>/<slug:token>/", never_cache(entrance.reset_password)),
    path("join/<slug:token>/", never_cache(entrance.join)),
    path("account/", _own(account.account), name="account"),
    path("account/password/", _own(account.change_password), name="password"),
    path("account/two-factor/", _own(account.enrol), name="enrol"),
    path("account/two-factor/off/", _own(account.turn_off), name="turn_off"),
    path("account/recovery-codes/", _own(account.renew_recovery_codes), name="recovery_codes"),
]
