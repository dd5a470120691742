"""The errors that the library raises for bad input. Each message is one line fit to show a user."""


class BovidError(Exception):
    """Base of every error that a user can put right."""


class PhotoError(BovidError):
    """A photo is missing, damaged, too large or not an image."""


class GalleryError(BovidError):
    """A gallery is missing or empty, or lacks the animal asked for."""


class ConflictError(GalleryError):
    """An enrolment was stopped because of what the photos show. `force` overrides it."""


class ClusterError(BovidError):
    """A Dask scheduler cannot be reached, or has no workers."""


class BatchError(BovidError):
    """A batch file cannot be read as a table of queries."""


class ModelError(BovidError):
    """An ONNX file is missing, damaged, or does not map an image to a vector."""


class TrainingError(BovidError):
    """There is too little to train on, or a run cannot go on."""


class OptionError(BovidError, ValueError):
    """An option or argument has a value that makes no sense."""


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
