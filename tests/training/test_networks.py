import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from bovid_match.runtime import Network
from bovid_match.training.dense_net import DenseNet
from bovid_match.training.export import export_face_net, import_face_net
from bovid_match.training.networks import FaceNet, UnevenConv
from bovid_match.training.optimiser import _orthogonalise
from bovid_match.training.recipe import NETWORK_NAMES


def as_in_the_paper(layer, maps):
    small, large = maps.split([layer.small.in_channels, layer.large.in_channels], dim=1)
    joined = torch.cat([layer.small(small), layer.large(large)], dim=1)
    return torch.cat(joined.chunk(2, dim=1)[::-1], dim=1) if layer.swap else joined


@pytest.mark.parametrize("swap", [False, True])
def test_the_sparse_matrix_is_the_uneven_convolution(swap):
    layer, maps = UnevenConv(8, 16, swap), torch.randn(2, 8, 3, 3)
    torch.testing.assert_close(layer(maps), as_in_the_paper(layer, maps))


def test_sheepfacenet_has_the_papers_size(monkeypatch):
    monkeypatch.setattr(UnevenConv, "forward", as_in_the_paper)
    net = FaceNet().eval()
    with FlopCounterMode(display=False) as counter:
        assert net(torch.zeros(1, 3, 112, 112)).shape == (1, 512)
    assert sum(p.numel() for p in net.parameters()) == pytest.approx(1.36e6, rel=0.01)
    assert counter.get_total_flops() / 2 == pytest.approx(0.15e9, rel=0.04)


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_an_export_reads_back_whole(name, tmp_path):
    net = FaceNet(name, 32)
    net(255 * torch.rand(4, 3, 32, 32))  # moves the batch statistics
    export_face_net(net, tmp_path / "m.onnx")
    photos = 255 * torch.rand(2, 3, 32, 32)
    torch.testing.assert_close(
        import_face_net(Network(tmp_path / "m.onnx")).eval()(photos), net(photos)
    )


def test_describing_chosen_cells_equals_describing_all():
    net, grey = DenseNet().eval(), 255 * torch.rand(2, 1, 32, 32)
    photos, cells = torch.tensor([0, 1, 1]), torch.tensor([0, 27, 63])
    expected = functional.normalize(net(grey)[0][photos, cells])
    torch.testing.assert_close(net.describe(net.look(grey), photos, cells), expected)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_muon_evens_out_the_singular_values(shape):
    values = torch.linalg.svdvals(
        _orthogonalise(torch.randn(shape, generator=torch.Generator().manual_seed(0)))
    )
    assert 0.6 < values.min() <= values.max() < 1.25
