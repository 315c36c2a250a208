from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from markdown_it import MarkdownIt

from apps.common.tenancy import enter_tenant
from apps.console.demo.installation import articles, demo_tenant
from apps.surfaces.widget.embedding import address_of, default_widget
from apps.tenants.console.sites import console_url

_MARKDOWN = MarkdownIt("js-default")  # Tables on, raw HTML off.


@require_safe
def demo_page(request: HttpRequest, slug: str = "") -> HttpResponse:
    """The shop's help centre, under a strict policy that shows the widget needs no looser one."""
    tenant, shipped = demo_tenant(), {article.slug: article for article in articles()}
    if tenant is None or (slug and slug not in shipped):
        raise Http404
    with enter_tenant(tenant):
        widget = default_widget()
        context = {"widget": widget and address_of(widget), "console": console_url(tenant)}
    if slug:
        context["article"] = _MARKDOWN.render(shipped[slug].text)
    response = render(request, "console/demo.html", {**context, "articles": shipped.values()})
    response["Content-Security-Policy"] = "default-src 'self'; base-uri 'none'; form-action 'none'"
    return response
