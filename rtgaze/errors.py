"""The one exception that users need to catch."""


class Error(Exception):
    """Something that a user can cause and mend. The text is one line: the cause, then the cure."""


class UsageError(Error):
    """A wrong call, as opposed to a failure while running. Commands exit with status 2 for it."""
