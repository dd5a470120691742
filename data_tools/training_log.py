"""What the training scripts print."""

import logging


def show_steps() -> None:
    """Each logged step and its loss, with the time."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("bovid_match").setLevel(logging.DEBUG)
