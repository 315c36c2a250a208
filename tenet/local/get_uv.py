"""Fetches the uv program from PyPI for `./run`: get_uv.py DESTINATION

It runs before anything is installed, so it uses the standard library alone: the machine may lack even pip.
"""

import hashlib
import http.client
import io
import json
import os
import platform
import sys
import tomllib
import urllib.request
import zipfile
from pathlib import Path
from urllib.parse import urljoin

VERSION = "0.13.15"
LOCK = Path(__file__).parents[2] / "uv.lock"


def uv_page() -> str:
    """On the index that Tenet's other packages come from."""
    sources = (package["source"] for package in tomllib.loads(LOCK.read_text("utf-8"))["package"])
    return next(f"{source['registry']}/uv/" for source in sources if "registry" in source)


def fetch(url: str, accept: str = "*/*") -> bytes:
    request = urllib.request.Request(url, headers={"Accept": accept})  # noqa: S310
    with urllib.request.urlopen(request, timeout=30) as response:  # noqa: S310
        return bytes(response.read())


def fits_this_machine(filename: str) -> bool:
    system = "macosx" if sys.platform == "darwin" else "manylinux"
    return (
        filename.startswith(f"uv-{VERSION}-")
        and system in filename
        and filename.endswith(f"_{platform.machine()}.whl")
    )


def get_uv(destination: Path) -> None:
    page = uv_page()
    files = json.loads(fetch(page, "application/vnd.pypi.simple.v1+json"))["files"]
    wheel = next((file for file in files if fits_this_machine(file["filename"])), None)
    if wheel is None:
        raise ValueError(f"it has no uv {VERSION} for {sys.platform} on {platform.machine()}")
    content = fetch(urljoin(page, wheel["url"]))
    if hashlib.sha256(content).hexdigest() != wheel["hashes"]["sha256"]:
        raise ValueError("the download is damaged")
    destination.parent.mkdir(exist_ok=True)
    draft = destination.with_suffix(f".{os.getpid()}")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        draft.write_bytes(archive.read(f"uv-{VERSION}.data/scripts/uv"))
    draft.chmod(0o755)
    draft.replace(destination)


if __name__ == "__main__":
    sys.stderr.write(f"Downloading uv {VERSION}\n")
    try:
        get_uv(Path(sys.argv[1]))
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(
            f"Error: Cannot get uv from PyPI ({getattr(error, 'reason', error)}). "
            "The first run needs the network. If you have uv already, put it on PATH."
        )
    except KeyboardInterrupt:
        sys.exit(130)
