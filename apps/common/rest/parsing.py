from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja.parser import Parser

from apps.common.errors import InvalidInput
from apps.common.json_input import parse_json
from apps.common.validation import check_text


class CheckingParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        body = parse_json(request.body, max_depth=settings.TENET_MAX_JSON_DEPTH)
        if not isinstance(body, dict):
            raise InvalidInput("The body must be a JSON object.")
        return body

    def parse_querydict(
        self, data: "MultiValueDict[str, Any]", list_fields: list[str], request: HttpRequest
    ) -> dict[str, Any]:
        for name, values in data.lists():
            for value in values:
                if isinstance(value, str):
                    check_text(value, f"parameter {name[:60]!r}", required=False)
        return super().parse_querydict(data, list_fields, request)
