import stat
import zipfile
from dataclasses import replace

import pytest

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.originals import reading_limits
from apps.sources.readers.zip import unpack
from tests.sources.files import patched, stating_size, zipped


@pytest.fixture
def outcomes(tmp_path):
    """By path, each file's text, or why there is none."""

    def outcomes(content, **limits):
        (tmp_path / "upload").write_bytes(content)
        members = unpack(tmp_path / "upload", tmp_path, replace(reading_limits(), **limits))
        return {
            member.path: member.failure or member.skipped or (tmp_path / member.unpacked_as).read_text()
            for member in members
        }

    return outcomes


def test_litter_is_left_out_and_paths_stay_inside(outcomes):
    litter = ["__MACOSX/._a.md", ".git/a.md", "b/.DS_Store", "b/~$a.docx", "b/", "Thumbs.db"]
    files = [(name, "x") for name in litter] + [("a.md", "old"), ("a.md", "new"), ("../../a.md", "above")]
    files += [("/top/b.md", "b"), ("C:\\help\\c.MD", "c"), ("./d.md", "d")]
    assert outcomes(zipped(files)) == {
        "a.md": "new",
        "a (2).md": "above",
        "top/b.md": "b",
        "help/c.MD": "c",
        "d.md": "d",
    }


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Rückgabe.md", "utf-8"),
        ("Rückgabe.md", "cp850"),
        ("Возврат товара.md", "cp866"),
        ("料金表について.md", "cp932"),
        ("退货政策.md", "gbk"),
    ],
)
def test_a_name_that_does_not_say_its_encoding(outcomes, name, encoding):
    raw = name.encode(encoding)
    assert outcomes(zipped({"n" * len(raw): "x"}).replace(b"n" * len(raw), raw)) == {name: "x"}


def test_each_bad_file_has_its_own_cause(outcomes):
    link, packed = zipfile.ZipInfo("link.md"), zipfile.ZipInfo("packed.md")
    link.external_attr, packed.compress_type = stat.S_IFLNK << 16, zipfile.ZIP_BZIP2
    files = dict.fromkeys(["fine.md", "locked.md", "old.doc", "inner.zip", "logo.png", link, packed], "x")
    content = zipped(files | {"big.md": "x" * 101, "liar.md": "x" * 100_000})
    found = outcomes(stating_size(patched(content, "locked.md", 8, b"\x01"), "liar.md", 50), file_bytes=100)
    causes = {
        "fine.md": "x",
        "locked.md": "encrypted",
        "old.doc": "save it as .docx",
        "inner.zip": "Add it on its own",
        "logo.png": "not a format",
        "link.md": "a link",
        "packed.md": "Deflate",
        "big.md": "limit of 100 bytes",
        "liar.md": "stated size",
    }
    assert {name: cause for name, cause in causes.items() if cause in found[name]} == causes


@pytest.mark.parametrize(
    ("limit", "cause"),
    [({"archive_files": 2}, "3 files, and the limit is 2"), ({"unpacked_bytes": 29}, "unpacks to 30 bytes")],
)
def test_an_archive_past_a_limit_is_refused_before_anything_is_unpacked(outcomes, tmp_path, limit, cause):
    with pytest.raises(TooLarge, match=cause):
        outcomes(zipped({f"{name}.md": "x" * 10 for name in "abc"}), **limit)
    assert [path.name for path in tmp_path.iterdir()] == ["upload"]


def test_a_cut_off_archive_is_refused(outcomes):
    with pytest.raises(InvalidInput, match="damaged"):
        outcomes(zipped({"a.md": "x"})[:-30])
