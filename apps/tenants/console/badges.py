from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import admin
from django.template.loader import render_to_string

Shows = Callable[[Any, Any], tuple[str, object]]


def badge(description: Any, colours: Mapping[str, str]) -> Callable[[Shows], Callable[[Any, Any], str]]:
    """For a page's method that gives a state and its words. Unfold's own works only in lists."""

    def decorate(method: Shows) -> Callable[[Any, Any], str]:
        @admin.display(description=description)
        @wraps(method)
        def drawn(page: Any, row: Any) -> str:
            state, words = method(page, row)
            return render_to_string("unfold/helpers/label.html", {"text": words, "type": colours.get(state)})

        return drawn

    return decorate
