"""Self-contained HTML pages. They hold no script and load nothing."""

import base64
import html
import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from bovid_match import outputs, threads
from bovid_match.errors import PhotoError
from bovid_match.options import SPLITS, Options
from bovid_match.photos.decode import encoded
from bovid_match.photos.framing import Framer
from bovid_match.reports import pictures, reasoning
from bovid_match.results.answers import Answer, Candidate, Failure
from bovid_match.results.duplicate import Duplicate
from bovid_match.results.evaluation import Curve, Evaluation
from bovid_match.results.sighting import Crop
from bovid_match.search.branches import BRANCHES
from bovid_match.search.methods import Method, models_of
from bovid_match.wording import basename, clock, counted, listed

MAX_PICTURED = 200  # cases, about 30 MB; the rest are in the table alone
MAX_THUMBNAILS = 3000  # about 20 MB
STYLE = Path(__file__).parent / "templates" / "evidence.css"
_RUNNERS_UP = 2
_ORDER = ("review", "error", "different", "unknown", "match")


def answers(outcomes: Sequence[Answer | Failure], save_link: str | None = None) -> str:
    """The cases for review come first. A page that is served has a `save_link`."""
    ordered = sorted(outcomes, key=lambda own: _ORDER.index(getattr(own, "verdict", "error")))
    results = [own for own in ordered if isinstance(own, Answer)][:MAX_PICTURED]
    return render(
        "answers",
        outcomes=ordered,
        save_link=save_link,
        counts=Counter(getattr(own, "verdict", "error") for own in ordered),
        cases=list(threads.each(_case, results)),
    )


def evidence(result: Answer) -> str:
    """The part of a page that shows one result. It needs STYLE."""
    return render("case", case=_case(result))


def in_notebook(result: Answer) -> str:
    """In a frame, so that its styles leave the notebook alone."""
    return f'<iframe sandbox srcdoc="{html.escape(answers([result]))}" width="100%" height="900"></iframe>'


def duplicates(pairs: Sequence[Duplicate], roots: tuple[Path, Path], options: Options) -> str:
    framer, method = Framer.of(options), Method.of(options)

    def draw(pair: Duplicate) -> dict[str, Any]:
        first, second = (
            pictures.enrolled_photo(framer, root / name, name, sha256)
            for root, name, sha256 in zip(roots, pair.photos, pair.sha256, strict=True)
        )
        return {
            "wholes": [inline(own.whole()) for own in (first, second)],
            "marks": inline(pictures.matched(method, first, second)),
        }

    ordered = sorted(pairs, key=lambda pair: (pair.decision is not None, pair.verdict != "review"))
    drawn = threads.each(lambda pair: _or_why_not(draw, pair), ordered[:MAX_PICTURED])
    names = list(dict.fromkeys(root.resolve().name for root in roots))
    return render(
        "duplicates",
        pairs=ordered,
        drawn=list(drawn),
        galleries=names,
        options=options,
        models=models_of(framer, method),
    )


def groups(rows: Mapping[str | None, Iterable[Crop]], headless: Sequence[str]) -> str:
    """A row for each group. Past MAX_THUMBNAILS in all, each shows an even spread of its heads."""

    def row(crops: Iterable[Crop]) -> tuple[int, list[tuple[str, str]]]:
        shown = [(crop.name, inline(pictures.of_crop(crop))) for crop in crops]
        return len(shown), shown[:: -(-len(shown) * len(rows) // MAX_THUMBNAILS) or 1]

    drawn = dict(zip(rows, threads.each(row, rows.values()), strict=True))
    return render("groups", rows=drawn, headless=headless)


def evaluation(found: Evaluation, name: str) -> str:
    def rate(x: float) -> float:
        return math.log1p(x / 0.01) / math.log1p(100)

    rates = [(rate(x), f"{x:.0%}") for x in (0, 0.01, 0.1, 1)]
    ranks = len(found.cmc) - 1 or 1
    ticks = [(n / ranks, str(n + 1)) for n in (0, ranks // 2, ranks)]
    curves = [
        ("Found by this rank", "rank", _steps(found.cmc, lambda x: (x - 1) / ranks), ticks),
        ("Named rightly", "strangers named", _steps(found.identification_rate, rate), rates),
        ("Same pairs accepted", "different pairs accepted", _steps(found.roc, rate), rates),
    ]
    return render(
        "evaluation",
        found=found,
        name=name,
        split=SPLITS[found.split],
        curves=curves,
        cases=list(threads.each(_case, found.mistakes)),
    )


def write(path: str | os.PathLike[str], page: str) -> None:
    outputs.write(path, outputs.PAGE, page.encode(errors="replace"))


def _case(result: Answer) -> dict[str, Any]:
    """With no animal in the photos, no enrolled one is shown."""
    leading = () if result.shows_no_animal else result.candidates[: 1 + _RUNNERS_UP]
    shown = {own.animal: own for own in (*leading, *filter(None, [result.rival]))}
    best = leading[0].branches.to_dict() if leading else {}
    return {
        "result": result,
        "shown": list(shown.values()),
        "branches": [branch for branch in BRANCHES if best.get(branch.name) is not None],
        "reasoning": reasoning.of(result),
        **_or_why_not(partial(_pictures_of, result), list(shown.values())),
    }


def _pictures_of(result: Answer, candidates: Sequence[Candidate]) -> dict[str, Any]:
    """An enrolled photo that has gone or changed since is left out."""
    shown, options = pictures.query_views(result), result.sources.options
    framer, method = Framer.of(options), Method.of(options)
    used = [own for own, view in zip(shown, result.views, strict=True) if view.used]
    hashes = {own.photo: own.sha256 for own in candidates}
    leading = candidates[0].views if candidates else ()
    enrolled = {}
    for name in dict.fromkeys([*hashes, *(view.photo for view in leading)]):
        with suppress(PhotoError):
            enrolled[name] = pictures.enrolled_photo(
                framer, result.sources.enrolled[name], name, hashes.get(name)
            )
    named = [(v.photo, own) for v, own in zip(result.views, shown, strict=True)]
    named += list(enrolled.items())[:1]
    return {
        "queries": [inline(own.portrait()) for own in shown],
        "scenes": [(name, inline(own.whole())) for name, own in named if own.is_cropped],
        "enrolled": {
            name: inline(enrolled[name].portrait()) for name in hashes if name in enrolled
        },
        "hashes": hashes | {name: own.photo.sha256 for name, own in enrolled.items()},
        "marks": [
            (view, inline(pictures.matched(method, query, enrolled[view.photo])))
            for query, view in zip(used, leading, strict=False)
            if view.photo in enrolled
        ],
    }


def _or_why_not(draw: Callable[[Any], dict[str, Any]], subject: object) -> dict[str, Any]:
    try:
        return draw(subject)
    except PhotoError as error:
        return {"undrawn": str(error)}


def inline(pixels: np.ndarray) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encoded(pixels, quality=82)).decode()


def _steps(curve: Curve, across: Callable[[float], float]) -> str:
    """An SVG path in a square of 200."""
    points = [(200 * across(x), 200 - 200 * y) for x, y in curve] or [(0, 200)]
    return "M{:.1f} {:.1f}".format(*points[0]) + "".join(f"H{x:.1f}V{y:.1f}" for x, y in points)


def _score(value: float) -> str:
    """Never rounded up to certainty."""
    return "over 0.999" if value > 0.999 else "under 0.001" if value < 0.001 else f"{value:.3f}"


def render(template: str, **values: Any) -> str:
    made = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    return TEMPLATES.get_template(f"{template}.html").render(values, made=made)


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(STYLE.parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(version=version("bovid-match"), zip=zip)
TEMPLATES.filters.update(
    score=_score,
    basename=basename,
    listed=listed,
    log_odds=reasoning.log_odds,
    counted=counted,
    clock=clock,
)
