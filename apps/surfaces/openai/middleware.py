import json
from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from apps.common.rest.problems import CONTENT_TYPE
from apps.surfaces.openai.replies import error_member


@dataclass
class OpenAiErrorsMiddleware:
    get_response: Callable[[HttpRequest], HttpResponse]

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return in_openais_form(request, self.get_response(request))


def in_openais_form(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Under /v1/, a problem document also has the `error` member that OpenAI's clients read."""
    if request.path_info.startswith("/v1/") and response.get("Content-Type") == CONTENT_TYPE:
        problem = json.loads(response.content)
        response.content = json.dumps(problem | {"error": error_member(problem["detail"], problem["code"])})
        response["X-Should-Retry"] = "true" if response.status_code in (409, 503) else "false"
    return response
