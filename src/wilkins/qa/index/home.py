"""Where a folder's index is kept: in the cache, and never among the documents."""

import getpass
import hashlib
import logging
import os
import tempfile
from pathlib import Path

from wilkins.errors import InputError, WilkinsError
from wilkins.files import cache_root

log = logging.getLogger(__name__)


def index_home(root: Path) -> Path:
    """The folder for the index of `root`, a resolved path. Only its owner can read it."""
    cache = cache_root().resolve()
    try:
        if (cache / "indexes").is_relative_to(root):
            cache = _private_temporary_folder(root, cache)
        home = cache / "indexes" / hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise WilkinsError(
            f"{cache}: {error.strerror}. Set WILKINS_CACHE to a folder that you can write to."
        ) from error
    return home


def _private_temporary_folder(root: Path, cache: Path) -> Path:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(tempfile.gettempdir()).resolve() / f"wilkins-{user}"
    if not folder.is_relative_to(root):
        folder.mkdir(mode=0o700, exist_ok=True)
        if isinstance(user, str) or folder.lstat().st_uid == user:
            log.info("The cache %s is among the documents, so the index is in %s.", cache, folder)
            return folder
    raise InputError(
        f"The cache {cache} is inside {root}, where nothing is ever written. "
        "Set WILKINS_CACHE to a folder outside it."
    )
