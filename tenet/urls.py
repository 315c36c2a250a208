from django.urls import include, path
from django.views.generic import RedirectView

from apps.console import errors
from apps.console.demo.views import demo_page
from apps.surfaces.bridge.views import webhook
from apps.surfaces.grpc.views import proto
from apps.tenants.console.sites import platform_site
from tenet import views
from tenet.api import api, openai_api

urlpatterns = [
    path("", RedirectView.as_view(url="/admin/")),
    path("api/v1/tenet.proto", proto),
    path("api/v1/", api.urls),
    path("v1/", openai_api.urls),
    path("admin/", include("apps.tenants.login.urls")),
    path("admin/", platform_site.urls),
    path("demo/", demo_page),
    path("demo/<slug:slug>/", demo_page),
    path("hooks/<slug:slug>/<uuid:surface_id>", webhook),
    path("", include("apps.surfaces.widget.urls")),
]

handler400 = views.bad_request
handler403 = errors.forbidden
handler404 = views.not_found
handler500 = views.server_error
