"""Run an ONNX file."""

import hashlib
import os
import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bovid_match.errors import ModelError

MODELS = Path(__file__).parent / "models"


class Network:
    """Each call uses one thread, so that results do not depend on how many there are."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with self.path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def __repr__(self) -> str:
        return f"Network({self.digest})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine opens its own copy of a bundled model."""
        return _reopened, (self.path, self.path.parent == models_folder().absolute(), self.digest)

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the program loaded it before bovid_match
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # errors reach us as exceptions
        try:
            return onnxruntime.InferenceSession(
                self.path, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise self.error("not an ONNX model that can be run, or damaged", error) from error

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.session.get_modelmeta().custom_metadata_map)

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        names = [port.name for port in self.session.get_inputs()]
        try:
            return list(self.session.run(None, dict(zip(names, inputs, strict=True))))
        except Exception as error:
            raise self.error(f"failed on an input of shape {inputs[0].shape}", error) from error

    def error(self, problem: str, cause: Exception | None = None) -> ModelError:
        detail = f" ({' '.join(str(cause).rpartition(' : ')[2].split())[-200:]})" if cause else ""
        return ModelError(f"{self.path}: {problem}{detail}")


def digest_of(*settings: object) -> str:
    """Changes with any field of these frozen objects, and with any network among them."""
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def opened(path: str | os.PathLike[str]) -> Network:
    """A network shared between calls, until its file changes."""
    try:
        status = os.stat(path)
        return _shared(
            os.path.abspath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        )
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


@lru_cache(maxsize=8)
def _shared(path: str, *stamp: int) -> Network:
    return Network(path)


def _reopened(path: Path, is_bundled: bool, digest: str) -> Network:
    network = bundled(path.stem) if is_bundled else opened(path)
    if network.digest != digest:
        raise network.error("differs between the machines: install one version on all of them")
    return network


def bundled(name: str) -> Network:
    """BOVID_MODELS names a folder of rebuilt models to use instead."""
    return opened(models_folder() / f"{name}.onnx")


def preload() -> None:
    """Open the default method's models on another core, while this one imports numba."""

    def open_all() -> None:
        with suppress(ModelError):  # whoever needs the model will meet the error again
            for name in ("locator", "segmenter", "embedding", "dense", "judge", "keypoints"):
                _ = bundled(name).session

    threading.Thread(target=open_all).start()


def models_folder() -> Path:
    return Path(os.environ.get("BOVID_MODELS") or MODELS)
