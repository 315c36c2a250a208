import pytest
from django.core.files.base import ContentFile

from apps.jobs.runner import drain
from apps.sources.documents import put_file


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def upload():
    def upload(world, text="We open at nine.", name="hours.txt"):
        with world.enter():
            document = put_file(ContentFile(text.encode(), name))
        drain("indexing")
        return document

    return upload
