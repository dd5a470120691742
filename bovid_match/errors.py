"""The errors that the library raises for bad input. Each message is one line fit to show a user."""


class BovidError(Exception):
    """Base of every error that a user can put right. Its `code` is for programs, and never changes."""

    code = "error"


class PhotoError(BovidError):
    """A photo is missing, damaged, too large or not an image."""

    code = "bad_photo"


class GalleryError(BovidError):
    """A gallery is missing or empty, or cannot be changed as asked."""

    code = "gallery"


class NotFoundError(GalleryError):
    """There is no such animal, photo or entry."""

    code = "not_found"


class TakenError(GalleryError):
    """The ID is another record's. `merge` says that the two are one animal."""

    code = "id_taken"


class ClashError(GalleryError):
    """Two records that were to become one give an attribute different values."""

    code = "attribute_clash"


class ConflictError(GalleryError):
    """An enrolment was stopped because of what the photos show. `force` overrides it.

    `other` is the ID of the enrolled animal that they show, if they show one.
    """

    code = "conflict"

    def __init__(self, message: str, other: str | None = None) -> None:
        super().__init__(message)
        self.other = other


class ClusterError(BovidError):
    """A Dask scheduler cannot be reached, or has no workers."""


class BatchError(BovidError):
    """A batch file cannot be read as a table of queries."""

    code = "bad_table"


class ModelError(BovidError):
    """An ONNX file is missing, damaged, or does not map an image to a vector."""


class TrainingError(BovidError):
    """There is too little to train on, or a run cannot go on."""


class OptionError(BovidError, ValueError):
    """An option or argument has a value that makes no sense."""

    code = "bad_option"


class MissingExtraError(BovidError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, package: str, extra: str) -> None:
        super().__init__(feature, package, extra)  # pickle calls the class with these again

    def __str__(self) -> str:
        feature, package, extra = self.args
        return (
            f"{feature} needs the extra {extra}: run `pip install {package}`, "
            f'or `pip install ".[{extra}]"` in the bovid-match checkout'
        )
