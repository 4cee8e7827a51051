"""Ids: a prefix that says what the thing is, and sixteen letters that sort in the order of making."""

import secrets
import time
from base64 import b32hexencode

_last = 0


def new_id(prefix: str) -> str:
    global _last
    # 44 bits of milliseconds, then 36 random ones. Within one millisecond, a random step up from the last id.
    _last = max(time.time_ns() // 1_000_000 << 36 | secrets.randbits(36), _last + 1 + secrets.randbits(16))
    return f"{prefix}_{b32hexencode(_last.to_bytes(10)).decode().lower()}"
