"""For the console, until its pages call the use cases."""

from bryony_service.usecases.fields import ID_PATTERN

__all__ = ["ID_PATTERN"]
