"""Reading a publish's workspace in the same call as its key, which takes a third off the request's time.

That is done only for a token that could publish when this running copy last saw it. So a stranger's body is never
parsed, and no workspace is read for a stranger. The key itself is read afresh every time.
"""

from collections.abc import Callable
from functools import cache

from hookwell.domain.keys import Key, Permission, may
from hookwell.domain.tenants import Workspace
from hookwell.store import keys, reads, tenants


@cache
def _publishers() -> set[int]:
    """The hashes of their tokens."""
    return set()


def key_and_workspace(token: str, workspace_id: Callable[[], str | None]) -> tuple[Key | None, Workspace | None]:
    """The workspace is None if it was not read, or does not exist."""
    id = workspace_id() if hash(token) in _publishers() else None
    key_read = keys.to_find(token)
    workspace_read = tenants.stored_workspace(id) if id else None
    key, workspace = reads.both(key_read, workspace_read) if key_read and workspace_read else (keys.find(token), None)
    if key and may(key, Permission.PUBLISH):
        _publishers().add(hash(token))
    else:
        _publishers().discard(hash(token))
    return key, workspace
