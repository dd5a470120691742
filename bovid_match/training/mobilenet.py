"""MobileNetV2 (Sandler et al., 2018) with its ImageNet weights, from timm."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

WEIGHTS = "mobilenetv2_100.ra_in1k"  # Apache-2.0
_MEAN, _STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_MAMMALS = slice(151, 389)  # ImageNet's classes from dogs to pandas


class _Normalise(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        mean, std = (pixels.new_tensor(values)[:, None, None] for values in (_MEAN, _STD))
        return (pixels - mean) / std


def pretrained() -> nn.Sequential:
    """The stem, six stages and the classifier, for RGB levels 0..255. Batch norms are folded in.

    Parts 1, 2, 4 and 5 end with 24, 32, 96 and 160 channels, at strides 4, 8, 16 and 32.
    """
    import timm

    net = timm.create_model(WEIGHTS, pretrained=True).eval()
    for module in list(net.modules()):
        convolution = ""
        for name, child in list(module.named_children()):
            if isinstance(child, nn.Conv2d):
                convolution = name
            elif isinstance(child, nn.BatchNorm2d):  # timm's holds its activation too
                setattr(module, convolution, fuse_conv_bn_eval(getattr(module, convolution), child))
                setattr(module, name, child.act)
    stem = nn.Sequential(_Normalise(), net.conv_stem, net.bn1, net.blocks[0])
    top = nn.Sequential(net.conv_head, net.bn2, net.global_pool, net.classifier)
    return nn.Sequential(stem, *net.blocks[1:], top).requires_grad_()


@torch.no_grad()
def mammal_share(net: nn.Sequential, pixels: Tensor) -> Tensor:
    """For each image, the probability that it shows a mammal."""
    return net(pixels).softmax(1)[:, _MAMMALS].sum(1)
