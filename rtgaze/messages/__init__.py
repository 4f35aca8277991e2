"""Every message, a module for each family. Importing the package registers them all in `BY_TOPIC`."""

import pkgutil
from importlib import import_module

from rtgaze.messages.base import BY_TOPIC, Eye, EyeMessage, Message

for _family in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

__all__ = ["BY_TOPIC", "Eye", "EyeMessage", "Message"]
