import pytest
from PIL import Image

import bovid_match as bm


@pytest.fixture(params=["1.jpg", "3.png", "link.html", "notes.html"])
def precious(request, folder):
    with Image.open(folder / "0001/1.jpg") as image:
        image.rotate(9).save(folder / "0001/3.png")
    (folder / "0001/link.html").symlink_to("1.jpg")
    (folder / "0001/notes.html").write_text("the vet's own page")
    path = folder / "0001" / request.param
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before


@pytest.mark.parametrize("option", ["--plot", "--report"])
def test_no_command_overwrites_a_users_file(run, folder, precious, option):
    done = run("evaluate", folder, "--method", "embedding", option, precious)
    assert (done.exit_code, "exists already" in done.stderr) == (2, True)


def test_nor_does_a_result(folder, views, precious):
    with pytest.raises(bm.OptionError, match="exists already"):
        bm.Gallery.open(folder).identify(*views(1), method="embedding").report(precious)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.jpg", "must end in .png"),
        ("no/a.png", "missing"),
        ("gallery/0001/a.png", "in a gallery"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(run, folder, name, cause):
    bm.Gallery.open(folder).decide("so that it is a gallery")
    assert cause in run("evaluate", "nowhere", "--plot", folder.parent / name).stderr


@pytest.mark.parametrize("suffix", [".png", ".svg", ".PDF"])
def test_an_earlier_plot_or_report_is_replaced(run, folder, tmp_path, suffix):
    words = ["--plot", tmp_path / f"a{suffix}", "--report", tmp_path / "a.html"]
    codes = [run("evaluate", folder, "--method", "embedding", *words).exit_code for _ in range(2)]
    assert codes == [0, 0]
