"""What can go wrong, in words that name the input, the place and the remedy."""


class EsknnError(Exception):
    """The base of every error that a user can put right."""


class InputError(EsknnError):
    """An article or a file cannot be read as it is."""


class StoreError(EsknnError):
    """The archive cannot be reached, read or written."""


class ConflictError(StoreError):
    """A write would destroy something that is stored."""


class DamagedError(StoreError):
    """A file of an archive or a model is missing, or is not as it was written."""


class ModelError(EsknnError):
    """A model is missing, belongs elsewhere, or cannot do what was asked."""
