import gzip
import random
import shutil
import zipfile

import pytest
from django.conf import settings

from apps.common.errors import InvalidInput
from apps.operations.backups.archive import reading
from apps.tenants.models import Tenant
from tests.operations.backups import make_sample as sample
from tests.operations.backups.contents import entries_of, rewritten, schema_names
from tests.operations.installations import refusal, succeeds
from tests.world import Api, database_dump

DOCUMENTS = "tenants/shop/tables/sources_document.tsv"


@pytest.fixture
def shop(file, settings):
    settings.SECRET_KEY_FALLBACKS = [sample.SECRET_KEY]
    return shutil.copyfile(sample.SAMPLES / "0.1.0" / "shop.zip", file)


def refused_with_nothing_changed(*arguments):
    def state():
        return (
            database_dump(),
            schema_names(),
            [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()],
        )

    before, message = state(), refusal("restore", *arguments)
    assert state() == before
    return message


def test_a_wrong_key_is_refused_unless_it_is_lost(database, shop, settings):
    settings.SECRET_KEY_FALLBACKS = []
    assert "made with another TENET_SECRET_KEY" in refused_with_nothing_changed(shop)
    assert "Secrets under the lost key cannot be read" in succeeds("restore", shop, "--lost-key")
    assert Api(sample.API_KEY).get("/documents").json()["count"] == 3


def test_a_file_that_is_no_whole_backup_is_named_as_such(database, shop, tmp_path):
    whole = shop.read_bytes()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("manifest.json", '{"name": "a browser extension"}')
    for content, expected in [
        (b"", "is not a Tenet backup"),
        (b"-- PostgreSQL database dump\n", "is not a Tenet backup"),
        (gzip.compress(whole), "If you compressed or encrypted one, undo that first"),
        (whole[: len(whole) // 2], "may have been cut short"),
        (whole[:-1], "may have been cut short"),
        ((tmp_path / "other.zip").read_bytes(), "not one that `tenet backup` made"),
    ]:
        shop.write_bytes(content)
        assert expected in refusal("restore", shop)
    assert "No such file" in refusal("restore", tmp_path / "missing.zip")
    assert "Is a directory" in refusal("restore", tmp_path)


def test_no_flipped_bit_goes_unnoticed_unless_it_changes_nothing(shop):
    whole, expected, draw, refused = shop.read_bytes(), entries_of(shop), random.Random(1), 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] ^= 1 << draw.randrange(8)
        shop.write_bytes(damaged)
        try:
            with reading(shop) as backup:
                for part in (backup.manifest.shared, *backup.manifest.tenants):
                    backup.verify(part)
        except InvalidInput:
            refused += 1
        else:
            assert entries_of(shop) == expected
    assert refused > 50


def adding(name):
    return lambda entries, manifest: entries.update({name: b"x"})


def in_shop(change):
    return lambda entries, manifest: change(manifest["tenants"][0])


ALTERED = [
    (
        lambda entries, manifest: manifest.update(version=2, release="9.0"),
        "newer Tenet (9.0): it is in format 2",
    ),
    (
        in_shop(lambda shop: shop["migrations"].append("sources.9999_later")),
        "has the migration sources.9999_later",
    ),
    (in_shop(lambda shop: shop["migrations"].remove("sources.0001_initial")), "lacks migrations"),
    (in_shop(lambda shop: shop["tables"].pop("sources_chunk")), "sources_chunk in tenants/shop/ is not as"),
    (in_shop(lambda shop: shop.update(schema_name="public")), "'tenants.0.schema_name' in its manifest"),
    (in_shop(lambda shop: shop.update(schema_name="t_a/../..")), "'tenants.0.schema_name' in its manifest"),
    (lambda entries, manifest: entries.pop(DOCUMENTS), "tenants/shop/ is not what was written"),
    (lambda entries, manifest: entries.update({DOCUMENTS: b""}), "tenants/shop/ is not what was written"),
    (lambda entries, manifest: manifest.update(scope="everything"), "in shared/ is not as its migrations"),
    (adding("tenants/shop/files/extra"), "tenants/shop/ is not what was written"),
]
RESEALED = [
    (adding("tenants/shop/files/../../escaped"), "leads out of its folder"),
    (adding("tenants/shop/files//escaped"), "leads out of its folder"),
    (adding("tenants/shop/files/..\\escaped"), "leads out of its folder"),
    (adding(DOCUMENTS), "do not fit their tables"),
    (in_shop(lambda shop: shop.update(schema_name="t_other")), "name different tenants"),
]


def test_an_altered_backup_is_refused_with_nothing_changed(database, shop):
    for changes, reseal in ((ALTERED, False), (RESEALED, True)):
        for change, expected in changes:
            assert expected in refused_with_nothing_changed(rewritten(shop, change, reseal=reseal))
    assert Tenant.objects.count() == 2


def test_a_backup_overwrites_nothing_unless_told(database, file, tmp_path):
    file.write_text("The only copy.")
    assert "already exists" in refusal("backup", file)
    assert "no tenant 'other'" in refusal("backup", file, "--replace", "--tenant", "other")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["The only copy."]
    assert "there is no folder" in refusal("backup", tmp_path / "missing" / "backup.zip")
    assert "not a regular file" in refusal("backup", tmp_path)


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_dash_is_not_taken_for_a_files_name(database, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "cannot go through a pipe" in refusal(command, "-")
    assert not list(tmp_path.iterdir())
