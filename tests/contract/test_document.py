"""The OpenAPI document tells apart what has one name."""

import pytest
from django.core.exceptions import ImproperlyConfigured
from ninja import NinjaAPI, Schema
from pydantic import create_model

from apps.common.rest.openapi import OpenApiDocument
from tenet.api import api


def test_each_field_has_its_own_enum():
    shapes = api.get_openapi_schema()["components"]["schemas"]
    assert shapes["DocumentOut"]["properties"]["status"]["enum"] == ["pending", "ready", "failed"]
    assert shapes["HandoffOut"]["properties"]["status"]["enum"] == ["open", "closed"]
    assert shapes["MessageOut"]["properties"]["role"]["enum"] == ["user", "assistant", "staff"]


def test_two_shapes_of_one_name_are_refused():
    clashing = NinjaAPI(urls_namespace="clashing")
    for field in ("a", "b"):
        shape = create_model("Thing", __base__=Schema, **{field: int})
        clashing.get(f"/{field}", response=shape, operation_id=field)(lambda request: None)
    with pytest.raises(ImproperlyConfigured, match="Thing"):
        OpenApiDocument(clashing, "/")
