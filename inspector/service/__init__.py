"""Every read and write of memory. `Service` reads; the modules beside it change, move and review."""

from inspector.service.core import Service

__all__ = ["Service"]
