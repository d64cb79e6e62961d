"""Errors meant for the analyst. Each message gives the cause, then the remedy."""


class ProciError(Exception):
    """Base of every error whose message can be shown as it is."""


class InputError(ProciError, ValueError):
    """A file, study or argument cannot be used."""


class ConsentError(InputError):
    """Rows would go to a server that the analyst has not agreed to."""


class ModelError(ProciError):
    """The language model could not be reached or gave no usable answer."""


class OutOfMemoryError(ModelError):
    """The GPU or the machine is too small for the work, which is most often a model's."""


class StorageError(ProciError):
    """An analysis could not be read or written."""


class DamagedError(StorageError):
    """A file of a saved analysis cannot be read."""

    def __init__(self, message: str, analysis_id: str) -> None:
        super().__init__(message)
        self.analysis_id = analysis_id


class StaleWriteError(StorageError):
    """The analysis changed after the writer last saw it."""


class ClusterError(ProciError):
    """The Dask cluster could not be reached or used."""


class CancelledError(ProciError):
    """The analyst stopped the work."""
