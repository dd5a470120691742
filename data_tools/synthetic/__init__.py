"""A seeded renderer of synthetic cattle faces: a coat, wrapped on a head, placed in a scene."""

from data_tools.synthetic.animal import Animal, breed
from data_tools.synthetic.scene import Shot, photograph

__all__ = ["Animal", "Shot", "breed", "photograph"]
