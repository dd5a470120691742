"""Write a network as an ONNX file that is checked against PyTorch, and read its weights back."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from bovid_match.errors import ModelError, TrainingError
from bovid_match.runtime import Network
from bovid_match.training.networks import NETWORKS, FaceNet

_TOLERANCE = 2e-3  # of the largest output; float32 sums in another order differ by far less


def export(
    net: nn.Module,
    shape: tuple[int, ...],
    path: Path,
    metadata: dict[str, str] | None = None,
    halved: bool = False,
) -> None:
    """`shape` is one input's. The file keeps PyTorch's own weights, so it can be trained further.

    With `halved`, they are rounded to 16 bits and stored in half the space.
    """
    net = net.cpu().eval()
    if halved:
        net = net.half().float()
    example = 255 * torch.rand((3, *shape), generator=torch.Generator().manual_seed(0))
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter, as the newer one folds the weights away and needs onnxscript.
        torch.onnx.export(
            net,
            (example[:2],),
            stream,  # type: ignore[arg-type]
            input_names=["pixels"],
            dynamic_axes={"pixels": {0: "batch"}},
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    onnx.helper.set_model_props(model, metadata or {})
    if halved:
        _halve(model.graph)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(model.SerializeToString())

    with torch.no_grad():
        expected = net(example)
    outputs = [expected] if isinstance(expected, Tensor) else expected
    for ours, theirs in zip(outputs, Network(partial).run(example.numpy()), strict=True):
        if not np.abs(ours.numpy() - theirs).max() <= _TOLERANCE * ours.abs().max():
            partial.unlink()
            raise TrainingError("the exported model does not agree with PyTorch")
    partial.replace(path)


def _halve(graph: onnx.GraphProto) -> None:
    """The runtime widens the weights again as it loads them."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, f"{name}.half"))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )


def export_face_net(net: FaceNet, path: Path, trained_on: Sequence[str] = ()) -> None:
    metadata = {"network": net.name, "mean": "0", "std": "1", "trained_on": " ".join(trained_on)}
    export(net, (3, net.side, net.side), path, metadata)


def import_face_net(network: Network) -> FaceNet:
    name = network.metadata.get("network")
    if name not in NETWORKS:
        raise ModelError(
            f"{network.path}: only a model written by `bovid-match train` can be trained further"
        )
    net = FaceNet(name, network.session.get_inputs()[0].shape[3])
    graph = onnx.load(network.path).graph
    weights = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in graph.initializer
    }
    # The exporter stores equal tensors once, and names the copies in Identity nodes.
    weights |= {
        n.output[0]: weights[n.input[0]]
        for n in graph.node
        if n.op_type == "Identity" and n.input[0] in weights
    }
    counters = {
        key: value for key, value in net.state_dict().items() if key.endswith("num_batches_tracked")
    }
    net.load_state_dict(weights | counters)
    return net
