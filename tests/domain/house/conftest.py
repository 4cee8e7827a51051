from tests.domain.audited import salon

__all__ = ["salon"]
