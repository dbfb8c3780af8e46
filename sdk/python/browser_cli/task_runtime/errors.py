"""Faults of a task itself."""

from browser_cli.errors import InvalidInputError


class TaskRuntimeError(InvalidInputError):
    """The task asked its flow for something that is not allowed."""


class TaskMetadataError(InvalidInputError):
    """Its metadata or inputs are faulty. As in browser-cli, `find_ref` raises this too."""


class TaskEntrypointError(InvalidInputError):
    """Its function cannot be called, or returned no dict."""
