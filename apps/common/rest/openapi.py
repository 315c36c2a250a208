"""The OpenAPI document. Ninja keeps one schema for each class name, and a dozen enums here are `Status`."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from ninja.openapi.schema import REF_TEMPLATE, OpenAPISchema
from ninja.operation import Operation

from apps.common.rest.problems import CONTENT_TYPE, Problem


class OpenApiDocument(OpenAPISchema):
    """Writes each enum where it is used, and refuses two shapes of one name."""

    def operation_parameters(self, operation: Operation) -> Any:
        return self._with_own_enums(super().operation_parameters, operation)

    def request_body(self, operation: Operation) -> Any:
        return self._with_own_enums(super().request_body, operation)

    def responses(self, operation: Operation) -> Any:
        self.schemas["Problem"] = Problem.model_json_schema()
        content = {CONTENT_TYPE: {"schema": {"$ref": REF_TEMPLATE.format(model="Problem")}}}
        failure = {"default": {"description": "What went wrong", "content": content}}
        return self._with_own_enums(super().responses, operation) | failure

    def _with_own_enums(self, describe: Callable[[Operation], Any], operation: Operation) -> Any:
        shared, self.schemas = self.schemas, {}
        described = describe(operation)
        own, self.schemas = self.schemas, shared
        enums = {REF_TEMPLATE.format(model=name): each for name, each in own.items() if "enum" in each}
        for name, shape in own.items():
            if "enum" not in shape:
                if name in shared and {*shared[name].get("properties", ())} != {*shape.get("properties", ())}:
                    raise ImproperlyConfigured(f"Two of the API's shapes are named {name}. Rename one.")
                shared[name] = _written_out(shape, enums)
        return _written_out(described, enums)


def _written_out(value: Any, enums: dict[str, dict[str, Any]]) -> Any:
    if isinstance(value, list):
        return [_written_out(each, enums) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {key: _written_out(each, enums) for key, each in value.items()}
    return enums[inner.pop("$ref")] | inner if value.get("$ref") in enums else inner
