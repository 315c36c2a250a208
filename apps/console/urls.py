"""What is under /admin/t/SLUG/."""

from django.urls import path

from apps.tenants.console.sites import tenant_site

urlpatterns = [path("", tenant_site.urls)]
