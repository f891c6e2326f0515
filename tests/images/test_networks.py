import functools
import hashlib
import http.server
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import snellen
from snellen import InputError, InputWarning

torch = pytest.importorskip("torch")

from snellen.networks import weights  # noqa: E402
from tests.images import reference_networks  # noqa: E402

CPU = torch.device("cpu")


def from_reference(net, folder, shape):
    if not reference_networks.FOLDER.is_dir():
        pytest.skip("make test installs the reference networks")
    coarse = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    np.save(folder / "images.npy", coarse)
    subprocess.run([sys.executable, reference_networks.__file__, net, folder], check=True)
    return coarse, np.load(folder / "expected.npy")


@pytest.mark.parametrize("net", ["alex", "vgg", "squeeze"])
def test_lpips_equals_the_reference_under_shared_weights(net, tmp_path):
    images, expected = from_reference(net, tmp_path, (4, 52, 71, 3))
    options = {"lpips_net": net, "weights": tmp_path / "weights.pth"}
    with pytest.warns(InputWarning, match="not a published one"):
        result = snellen.restoration.evaluate(images[:2], images[2:], **options)
        tensors = torch.from_numpy(images).permute(0, 3, 1, 2) / 255
        with torch.autocast("cpu"):
            floats = snellen.restoration.evaluate(*tensors.chunk(2), data_range=1, **options)
    assert [row["LPIPS"] for row in result.tables["images"]] == pytest.approx(expected, rel=1e-5)
    assert floats["LPIPS"] == pytest.approx(result["LPIPS"], rel=1e-5)
    assert f"|lpips-net:{net}|weights:" in result.signature and not result.readings


def test_inception_and_both_resizes_equal_the_references_under_shared_weights(tmp_path):
    images, expected = from_reference("inception", tmp_path, (2, 340, 120, 3))
    digest = hashlib.sha256((tmp_path / "weights.pth").read_bytes()).hexdigest()[:8]
    assert abs(expected[0] - expected[1]).max() > 1e-2 * expected.max()
    for protocol, features in zip(("pytorch-fid", "clean-fid"), expected, strict=True):
        with pytest.warns(InputWarning) as caught:
            result = snellen.generation.evaluate(
                images, images[::-1], protocol=protocol, weights=tmp_path / "weights.pth"
            )
        found = result.tally.tables["real"]["features"]
        assert found == pytest.approx(features, abs=1e-4 * float(features.max()))
        assert f"|weights:{digest}|real:2|generated:2|" in result.signature
        assert "weights" in str(caught[0].message)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("is_zip", [True, False])
def test_pickled_code_is_not_run(tmp_path, monkeypatch, is_zip):
    """Not even if the file's checksum starts as a published one does."""
    monkeypatch.chdir(tmp_path)
    torch.save({"features.0.weight": Trap()}, "trap.pth", _use_new_zipfile_serialization=is_zip)
    digest = hashlib.sha256((tmp_path / "trap.pth").read_bytes()).hexdigest()
    with pytest.raises(InputError, match="could run code"):
        weights.Weights("trap.pth", CPU, [weights.Official("trap.pth", digest[:8], "")])
    assert not os.path.exists("ran")


def test_a_published_file_in_the_old_format_loads(tmp_path):
    path = tmp_path / "old.pth"
    torch.save({"a": torch.ones(2)}, path, _use_new_zipfile_serialization=False)
    official = weights.Official("old.pth", hashlib.sha256(path.read_bytes()).hexdigest(), "")
    assert weights.load([official], str(path), CPU)["a"].tolist() == [1, 1]


def test_weights_of_another_network_are_refused(tmp_path):
    torch.save({"fc.weight": torch.zeros(1)}, tmp_path / "w.pth")
    with pytest.raises(InputError, match="another network"):
        snellen.generation.evaluate(
            *np.zeros((2, 2, 8, 8, 3), np.uint8), weights=tmp_path / "w.pth"
        )


def test_a_download_is_checked_and_a_failure_says_what_to_put_where(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    torch.save({"a": torch.ones(2)}, tmp_path / "w.pth")
    digest = hashlib.sha256((tmp_path / "w.pth").read_bytes()).hexdigest()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        good = weights.Official("w.pth", digest, f"http://127.0.0.1:{server.server_port}/w.pth")
        cache = tmp_path / "home" / "hub" / "checkpoints"
        for bad in (good._replace(sha256="0" * 8), good._replace(source=good.source + "x")):
            with pytest.raises(InputError, match=f"Fetch {bad.source}\n.*{cache / 'w.pth'}"):
                weights.load([bad], None, CPU)
            assert not list(cache.iterdir())
        assert weights.load([good], None, CPU)["a"].tolist() == [1, 1]
        server.shutdown()
    torch.save({"a": torch.zeros(2)}, cache / "w.pth")
    with pytest.raises(InputError, match="not the published file"):
        weights.load([good], None, CPU)
