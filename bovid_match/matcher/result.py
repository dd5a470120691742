"""An answer that can show its own evidence. The drawing code is imported when it is first used."""

import os

from PIL.Image import Image

from bovid_match.results.answers import Answer


class Result(Answer):
    """What `identify` and `verify` return."""

    def draw(self, candidate: int = 0) -> Image:
        """Each view beside that candidate's photo, with the head boxes and what matched."""
        from bovid_match.reports.pictures import draw

        return draw(self, candidate)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from bovid_match.reports import pages

        pages.write(path, pages.answers([self]))

    def _repr_html_(self) -> str:
        from bovid_match.reports import pages

        return pages.in_notebook(self)
