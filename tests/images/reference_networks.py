"""The reference packages' networks, with seeded weights in place of any download.

They need torchvision, whose compiled part does not load beside a CPU-only torch. So `make test`
keeps them in a folder of their own, and they run in a process of their own.
"""

import sys
from pathlib import Path

import numpy as np
import torch

FOLDER = Path(sys.prefix, "references")


def import_torchvision():
    sys.path.insert(0, str(FOLDER))
    for name in ("nms", "qnms") if torch.__version__.endswith("+cpu") else ():  # no model uses them
        torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    import torchvision

    return torchvision


def seeded(model):
    torch.manual_seed(0)
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight)
        elif isinstance(module, torch.nn.BatchNorm2d):
            for values in (module.weight, module.running_var):
                torch.nn.init.uniform_(values, 0.7, 1.3)
            for values in (module.bias, module.running_mean):
                torch.nn.init.normal_(values, 0, 0.1)
    return model.eval()


def lpips_model(net, path):
    models = import_torchvision().models
    import lpips

    name = {"alex": "alexnet", "vgg": "vgg16", "squeeze": "squeezenet1_1"}[net]
    with torch.device("meta"):
        trunk = getattr(models, name)()
    seeded(trunk.features.to_empty(device="cpu"))
    for module in trunk.features.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.normal_(module.bias, 0, 0.1)
    torch.save(trunk.features.state_dict(prefix="features."), path)
    setattr(models, name, lambda **_: trunk)
    return lpips.LPIPS(net=net, verbose=False)


def inception_model(path):
    import_torchvision()
    from pytorch_fid import inception

    inception.load_state_dict_from_url = lambda *_, **__: None
    torch.nn.Module.load_state_dict = lambda *_: None
    whole = seeded(inception.fid_inception_v3())
    torch.save(whole.state_dict(), path)
    inception.fid_inception_v3 = lambda: whole
    return inception.InceptionV3().eval()


@torch.no_grad()
def main(net, folder):
    """Write weights.pth and expected.npy for the images, of height x width x 3, in images.npy."""
    images = np.load(f"{folder}/images.npy")
    unit = torch.from_numpy(images).permute(0, 3, 1, 2) / 255
    if net == "inception":
        model = inception_model(f"{folder}/weights.pth")
        from cleanfid.resize import build_resizer

        plain = model(unit)[0]
        model.resize_input = model.normalize_input = False
        clean = torch.from_numpy(np.stack([build_resizer("clean")(each) for each in images]))
        found = torch.stack([plain, model((clean.permute(0, 3, 1, 2) - 128) / 128)[0]])
    else:
        found = lpips_model(net, f"{folder}/weights.pth")(*unit.chunk(2), normalize=True)
    np.save(f"{folder}/expected.npy", found.squeeze().numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
