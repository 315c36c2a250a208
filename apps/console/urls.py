"""What is under /admin/t/SLUG/."""

from django.urls import path

from apps.console import errors
from apps.tenants.console.sites import tenant_site

urlpatterns = [path("", tenant_site.urls)]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
