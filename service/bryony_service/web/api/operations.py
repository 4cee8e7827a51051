"""For the console, until its pages call the use cases."""

from bryony_service.web.api.app import application
from bryony_service.web.api.openapi.operations import Operation, operations

__all__ = ["OPERATIONS", "Operation"]

OPERATIONS = operations(application())
