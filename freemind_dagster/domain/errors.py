"""Errors that a user can act on. The command line prints their message and no traceback."""


class FreeMindError(Exception):
    """The work could not be done. The message names the cause and the next step."""

    exit_code = 1


class InputError(FreeMindError):
    """A file, a setting or an argument is wrong. Nothing was changed."""

    exit_code = 2
