"""The files through which the workers of a sharded run pass arrays to each other, in Django's storage.

They hold the shop's sales, and a default storage is often served to the public. So each is encrypted, with a
key made from SECRET_KEY; that also refuses a damaged file before compiled code reads it.
"""

import secrets
from contextlib import suppress
from io import BytesIO
from typing import TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from mining.ranking.archive import Archived
from recommendations.models import MiningRun

FOLDER = "alsobought-snapshots"
NONCE_BYTES = 12

Record = TypeVar("Record", bound=Archived)


class Unreadable(Exception):
    pass


def save(run: MiningRun, record: Archived) -> str:
    """The name of a new file. The stored run must have "shards" in its report, or `sweep` will not look."""
    plain, nonce = BytesIO(), secrets.token_bytes(NONCE_BYTES)
    record.save(plain)
    sealed = nonce + _cipher(run).encrypt(nonce, plain.getbuffer(), None)
    return _storage().save(f"{FOLDER}/{_label(run)}.{secrets.token_hex(8)}", ContentFile(sealed))


def load(run: MiningRun, name: str, kind: type[Record]) -> Record:
    try:
        with _storage().open(name) as file:
            nonce = file.read(NONCE_BYTES)
            plain = _cipher(run).decrypt(nonce, file.read(), None)
    except FileNotFoundError:
        raise Unreadable(_("%s is missing. All workers must share one storage.") % name) from None
    except (InvalidTag, ValueError):
        raise Unreadable(_("%s is damaged, or the workers differ in SECRET_KEY.") % name) from None
    return kind.load(BytesIO(plain))


def sweep() -> None:
    """Delete the files of runs that have ended, however they did. Another shop's files are left alone."""
    sharded = MiningRun.stored().filter(report__has_key="shards").only("created_at")
    ended = set(map(_label, sharded.exclude(state=MiningRun.State.RUNNING)))
    if ended:
        storage = _storage()
        with suppress(FileNotFoundError):
            for name in storage.listdir(FOLDER)[1]:
                if name.partition(".")[0] in ended:
                    storage.delete(f"{FOLDER}/{name}")


def _storage() -> Storage:
    return storages["recommendations" if "recommendations" in settings.STORAGES else "default"]


def _label(run: MiningRun) -> str:
    return f"{run.pk}-{round(run.created_at.timestamp() * 1e6)}"


def _cipher(run: MiningRun) -> AESGCM:
    return AESGCM(salted_hmac(__name__, _label(run), algorithm="sha256").digest())
