"""Where Tenet keeps its data and its downloads."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    return _folder("TENET_HOME", as_root="/var/lib/tenet", as_user=platformdirs.user_data_dir("tenet"))


def cache_folder() -> Path:
    return _folder("TENET_CACHE", as_root="/var/cache/tenet", as_user=platformdirs.user_cache_dir("tenet"))


def _folder(variable: str, *, as_root: str, as_user: str) -> Path:
    # PostgreSQL refuses to run as root, and the user it runs as cannot enter root's home.
    default = as_root if os.geteuid() == 0 else as_user
    return Path(os.environ.get(variable) or default).expanduser().resolve()
