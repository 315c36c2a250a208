import pytest

from apps.prompts.built_in import DECLARED, BuiltInPrompt


@pytest.fixture
def greeting(database):
    """One of Tenet's own prompts, declared for this test only."""
    yield BuiltInPrompt("test.greeting", "Greets.", "Greet {{customer}} for {{shop}}.", ("customer", "shop"))
    del DECLARED["test.greeting"]
