"""MobileNetV2 (Sandler et al., 2018) with its ImageNet weights, as a start for the head locator."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

WEIGHTS = "timm/mobilenetv2_100.ra_in1k"  # Apache-2.0
_STAGES = ((2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1))  # blocks, and the first one's stride
_MEAN, _STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)  # type: ignore[no-untyped-call]


class _Normalise(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        mean, std = (pixels.new_tensor(values)[:, None, None] for values in (_MEAN, _STD))
        return (pixels - mean) / std


def pretrained() -> nn.Sequential:
    """The stem, six stages and the classifier, for RGB levels 0..255. Batch norms are folded in.

    Parts 2, 4 and 5 end with 32, 96 and 160 channels, at strides 8, 16 and 32.
    """
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    weights = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))

    def unit(prefix: str, name: str, norm: str, stride: int = 1) -> list[nn.Module]:
        kernel = weights[f"{prefix}{name}.weight"]
        outputs, inputs, side, _ = kernel.shape
        groups = outputs if inputs == 1 else 1
        layer = nn.Conv2d(inputs * groups, outputs, side, stride, side // 2, groups=groups)
        mean, variance, gain, shift = (
            weights[f"{prefix}{norm}.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        layer.weight, layer.bias = fuse_conv_bn_weights(
            kernel, None, mean, variance, 1e-5, gain, shift
        )
        return [layer, nn.ReLU6(inplace=True)]

    def block(stage: int, number: int, stride: int) -> nn.Sequential:
        prefix = f"blocks.{stage}.{number}."
        return (_Residual if number else nn.Sequential)(
            *unit(prefix, "conv_pw", "bn1"),
            *unit(prefix, "conv_dw", "bn2", 1 if number else stride),
            unit(prefix, "conv_pwl", "bn3")[0],
        )

    stem = nn.Sequential(
        _Normalise(),
        *unit("", "conv_stem", "bn1", 2),
        *unit("blocks.0.0.", "conv_dw", "bn1"),
        unit("blocks.0.0.", "conv_pw", "bn2")[0],
    )
    stages = [
        nn.Sequential(*(block(stage, number, stride) for number in range(blocks)))
        for stage, (blocks, stride) in enumerate(_STAGES, 1)
    ]
    classes = nn.Linear(1280, 1000)
    classes.load_state_dict({name: weights[f"classifier.{name}"] for name in ("weight", "bias")})
    top = nn.Sequential(
        *unit("", "conv_head", "bn2"), nn.AdaptiveAvgPool2d(1), nn.Flatten(), classes
    )
    return nn.Sequential(stem, *stages, top).requires_grad_()


@torch.no_grad()
def mammal_share(net: nn.Sequential, pixels: Tensor) -> Tensor:
    """For each image, the probability of ImageNet's classes from dogs to pandas."""
    return net(pixels).softmax(1)[:, 151:389].sum(1)
