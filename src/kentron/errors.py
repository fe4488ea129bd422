"""The error that a user can mend."""


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""
