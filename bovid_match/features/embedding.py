"""One unit vector for a whole photo, from SheepFaceNet or any ONNX model that gives one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovid_match.features.base import Arrays
from bovid_match.options import Options
from bovid_match.photos.decode import Photo, resize
from bovid_match.runtime import Network, bundled, opened

MAX_SIDE = 2048  # pixels
MAX_LENGTH = 65_536  # values in a vector
_TYPES = {
    "tensor(float)": "f4",
    "tensor(float16)": "f2",
    "tensor(double)": "f8",
    "tensor(uint8)": "u1",
}
_USUAL_LEVEL = "127.5"  # most face networks map 0..255 to -1..1


def fingerprint(animal: str) -> str:
    """Stands for an ID in a model file, which may be handed on."""
    return hashlib.sha256(animal.encode(errors="replace")).hexdigest()[:8]


@dataclass(frozen=True, eq=False)
class _Input:
    size: tuple[int, int]
    channels: int
    channels_first: bool
    batch: int | None  # None if the input has no batch axis
    dtype: str
    mean: np.ndarray
    std: np.ndarray
    bgr: bool


@dataclass(frozen=True)
class Embedding:
    """The network is given (level - `mean`) / `std`, with levels from 0 to 255.

    What is None here comes from the model's input shape, or from its metadata of the same name.
    """

    network: Network
    size: int | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    bgr: bool = False

    @classmethod
    def of(cls, options: Options) -> Embedding:
        if options.model is None:
            return cls(bundled("embedding"))
        mean, std = (
            tuple(map(float, values)) if values else None
            for values in (options.model_mean, options.model_std)
        )
        return cls(opened(options.model), options.model_size, mean, std, options.model_bgr)

    @property
    def key(self) -> str:
        given = (self.size, self.mean, self.std, self.bgr)
        settings = "-" + hashlib.sha256(repr(given).encode()).hexdigest()[:8] if any(given) else ""
        return f"embedding/{self.network.digest}{settings}"

    @property
    def trained_on(self) -> list[str]:
        """The fingerprints of the animals that `bovid-match train` showed it."""
        return self.network.metadata.get("trained_on", "").split()

    def embed(self, photo: Photo) -> np.ndarray:
        form = self._input
        pixels = resize(photo.pixels if form.channels == 3 else photo.grey, form.size)
        levels = (np.atleast_3d(pixels)[..., :: -1 if form.bgr else 1] - form.mean) / form.std
        image = (levels.transpose(2, 0, 1) if form.channels_first else levels).astype(form.dtype)
        outputs = self.network.run(np.stack([image] * form.batch) if form.batch else image)
        for output in map(np.asarray, outputs):
            vector = np.squeeze(output[0] if form.batch and output.ndim > 1 else output)
            if vector.ndim == 1 and vector.dtype.kind == "f" and len(vector) <= MAX_LENGTH:
                vector = vector.astype(np.float32)
                if not np.isfinite(vector).all():
                    raise self.network.error("its output holds NaN or infinity")
                return vector / (np.linalg.norm(vector) + 1e-20)
        raise self.network.error(
            f"no output is one vector for an image: {[np.shape(o) for o in outputs]}"
        )

    def either_way(self, pixels: np.ndarray) -> np.ndarray:
        """The mean vector of a picture and its mirror image, which is the same for both."""
        mirrored = [Photo("", pixels[:, ::step], (0, 0)) for step in (1, -1)]
        return np.mean(list(map(self.embed, mirrored)), axis=0)

    @cached_property
    def _input(self) -> _Input:
        ports, metadata = self.network.session.get_inputs(), self.network.metadata
        shape = (
            [n if isinstance(n, int) and n > 0 else None for n in ports[0].shape] if ports else []
        )
        if len(ports) != 1 or len(shape) not in (3, 4) or ports[0].type not in _TYPES:
            raise self.network.error(
                f"its input is not one image: {[(p.type, p.shape) for p in ports]}"
            )
        first = shape[-3] in (1, 3) or (shape[-3] is None and shape[-1] not in (1, 3))
        channels, height, width = shape[-3:] if first else (shape[-1], *shape[-3:-1])
        if channels not in (1, 3, None):
            raise self.network.error(f"its input {ports[0].shape} has neither 1 nor 3 channels")
        side = self.size or int(self._numbers("size", None, "0")[0])
        size = (width or side, height or side)
        if not all(0 < n <= MAX_SIDE for n in size):
            raise self.network.error(
                f"give its input size, up to {MAX_SIDE} pixels, with --model-size"
            )
        if self.size and size != (side, side):
            raise self.network.error(f"its input size is fixed at {size[0]} x {size[1]}")

        dtype = _TYPES[ports[0].type]
        mean = self._numbers("mean", self.mean, "0" if dtype == "u1" else _USUAL_LEVEL)
        std = self._numbers("std", self.std, "1" if dtype == "u1" else _USUAL_LEVEL)
        if not {len(mean), len(std)} <= {1, channels or 3} or not (std > 0).all():
            raise self.network.error(
                "mean and std must be one number or one for each channel, with std above 0"
            )
        batch = (shape[0] or 1) if len(shape) == 4 else None
        bgr = self.bgr or metadata.get("channels", "").lower() == "bgr"
        return _Input(size, channels or 3, first, batch, dtype, mean, std, bgr)

    def _numbers(self, name: str, given: Sequence[float] | None, usual: str) -> np.ndarray:
        text = self.network.metadata.get(name, usual)
        try:
            return np.array(
                given or [float(part) for part in text.strip("[]() ").split(",")], np.float32
            )
        except ValueError as error:
            raise self.network.error(f"its metadata {name} is not numbers: {text!r}") from error


@dataclass(frozen=True, eq=False)
class Vector(Arrays):
    """Int8 `levels` (length,), which `scale` (1,) brings to unit length."""

    levels: np.ndarray
    scale: np.ndarray


@dataclass(frozen=True)
class Compact:
    """An embedding in a byte for each value, which moves a cosine by about 0.001."""

    kind = Vector

    embedding: Embedding

    @property
    def key(self) -> str:
        return f"compact/{self.embedding.key}"

    def extract(self, photo: Photo) -> Vector:
        vector = self.embedding.embed(photo)
        levels = np.rint(vector * (127 / (np.abs(vector).max() + 1e-20)))
        scale = np.array([1 / max(np.sqrt(np.square(levels).sum()), 1)], np.float32)
        return Vector(levels.astype(np.int8), scale)
