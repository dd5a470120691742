"""Turn clips into a data set: python -m data_tools.from_clips CLIPS FOLDER

CLIPS holds <animal>/<day>/<clips>, with days named so that they sort, or <animal>/<clips>, where
each clip counts as a day. FOLDER gets frames/ and, as head crops, train/, gallery/ and queries/.
The train animals are in neither of the others. Each other animal is enrolled from its first day
and asked for from the later ones; with one day, it is a stranger. pairs.txt pairs gallery photos
with query photos, in the format of Labeled Faces in the Wild but with paths.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from bovid_match.cli.console import progress_bar
from bovid_match.errors import PhotoError
from bovid_match.evaluation.pairs import FOLDS, draw_pairs
from bovid_match.options import Options
from bovid_match.photos import video
from bovid_match.photos.clips import is_clip
from bovid_match.photos.decode import encoded, original
from bovid_match.photos.framing import Framer, View


def build(clips: Path, folder: Path, frames: int, train_share: float, seed: int) -> None:
    days: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for clip in filter(is_clip, sorted(clips.glob("*/**/*"))):
        animal, date, *_ = clip.relative_to(clips).parts
        days[animal][date].append(clip)
    if not days:
        raise click.ClickException(f"{clips} has no clips in a folder for each animal")
    training = np.random.default_rng(seed).permutation(list(days))[: round(train_share * len(days))]
    for animal in progress_bar(days, len(days), "Picking frames"):
        for day, own in enumerate(days[animal].values(), 1):
            enrolling = day == 1 and len(days[animal]) > 1
            split = "train" if animal in training else "gallery" if enrolling else "queries"
            for number, view in enumerate(_views(own, frames)):
                name = f"{animal}/{day:02}_{number // 2 + 1}_{'ab'[number % 2]}.jpg"
                _write(folder / "frames" / name, original(view.photo)[0])
                _write(folder / split / name, encoded(view.pixels, quality=95))
    _write(folder / "pairs.txt", "".join(_pair_lines(folder)).encode())


def _views(clips: list[Path], frames: int) -> Iterator[View]:
    framer = Framer.of(Options())
    for clip in clips:
        try:
            views = map(framer.view, video.best_frames(clip, "", framer, frames))
            yield from (view for view in views if not view.flaws)
        except PhotoError as error:
            click.echo(f"left out: {error}", err=True)


def _pair_lines(folder: Path) -> Iterator[str]:
    """A header, and then for each fold its same pairs followed by its different ones."""
    photos = [
        p.relative_to(folder)
        for split in ("gallery", "queries")
        for p in sorted(folder.glob(f"{split}/*/*"))
    ]
    pairs = (
        draw_pairs([p.parts[1] for p in photos], [p.parts[0] == "gallery" for p in photos])[0]
        if photos
        else np.empty(0)
    )
    folds = min(FOLDS, len(pairs) // 2)
    each = len(pairs) // 2 // max(folds, 1)
    yield f"{folds}\t{each}\n"
    for a, b in pairs[: 2 * folds * each].reshape(folds, each, 2, 2).swapaxes(1, 2).reshape(-1, 2):
        yield f"{photos[a].as_posix()}\t{photos[b].as_posix()}\n"


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("clips", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--frames", default=8, type=click.IntRange(1, 64), help="At most, from each clip.")
@click.option("--train-share", default=0.5, type=click.FloatRange(0, 1), help="Of the animals.")
@click.option("--seed", default=0, type=click.IntRange(0))
def main(clips: Path, folder: Path, frames: int, train_share: float, seed: int) -> None:
    if any(folder.glob("*")):
        raise click.ClickException(
            f"{folder} is not empty, and an earlier split would leak into this one"
        )
    build(clips, folder, frames, train_share, seed)


if __name__ == "__main__":
    main()
