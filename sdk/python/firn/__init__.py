"""Drive firn's browser from Python. `Browser` has a method for each command of the catalog."""

from firn.browser import Browser
from firn.errors import FirnError
from firn.flow import Flow
from firn.reply import Reply

__all__ = ["Browser", "FirnError", "Flow", "Reply"]
