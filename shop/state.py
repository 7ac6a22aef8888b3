"""The folder where the demo keeps its database, queue and generated secrets."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def state_folder(name: str = "") -> Path:
    """The state folder, or a folder inside it, created on first use and private to its owner."""
    root = Path(os.environ.get("SHOP_STATE_DIR") or Path(__file__).parent.parent / "var").resolve()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(exist_ok=True)
    return root / name


def stored_secret(name: str, entropy_bytes: int) -> str:
    """A random secret that is generated once and is the same in every process afterwards."""
    path = state_folder() / name
    if not path.exists():
        # Linking a finished file lets exactly one of several starting processes choose the value.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(entropy_bytes))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
