"""Turn options into a method, and a way to frame photos."""

from dataclasses import replace

from bovid_match.features.dense import Dense
from bovid_match.features.embedding import Compact, Embedding
from bovid_match.features.orb import Orb
from bovid_match.features.sift import Sift
from bovid_match.features.surf import Surf
from bovid_match.options import Options
from bovid_match.photos.framing import Framer
from bovid_match.runtime import bundled, opened
from bovid_match.scoring.cascade import EVERYTHING, Cascade, Effort
from bovid_match.scoring.comparison import Method
from bovid_match.scoring.simple_methods import EmbeddingMethod, GmsCount, KeypointMethod


def framer_for(options: Options) -> Framer:
    if options.preset or not options.crop:
        return Framer(judging=not options.preset)
    return Framer(bundled("locator"), opened(options.detector) if options.detector else None)


def method_for(options: Options, effort: Effort | None = None) -> Method:
    gms = GmsCount(options.preset != "paper", options.rotation, options.scale)
    match options.method_name:
        case "gms":
            return KeypointMethod("gms" if gms.distinct else "gms-paper", Orb(), gms)
        case "orb":
            return KeypointMethod("orb", Orb())
        case "sift":
            return KeypointMethod("sift", Sift())
        case "surf":
            return KeypointMethod("surf", Surf())
        case "embedding":
            return EmbeddingMethod(Compact(embedding_for(options)))
    effort = EVERYTHING if options.exhaustive else effort or Effort()
    gist = Compact(embedding_for(Options()))
    dense = Cascade(Dense(bundled("dense")), bundled("judge"), gist, effort=effort)
    return (
        dense
        if options.method_name == "dense"
        else replace(dense, gms=gms, embedding=Compact(embedding_for(options)))
    )


def embedding_for(options: Options) -> Embedding:
    if options.model is None:
        return Embedding(bundled("embedding"))
    mean, std = (
        tuple(map(float, values)) if values else None
        for values in (options.model_mean, options.model_std)
    )
    return Embedding(opened(options.model), options.model_size, mean, std, options.model_bgr)
