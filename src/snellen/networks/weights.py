"""Find weights, check them, and load them without running any code."""

import hashlib
import io
import os
import pickle
import re
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

import torch

from snellen.core.errors import InputError, quote_for_message
from snellen.core.options import option_flag
from snellen.core.paths.outputs import drafted

HUB_FILE = "model.safetensors"
TIMEOUT = 30  # seconds without an answer


class Official(NamedTuple):
    """A published file."""

    file: str
    sha256: str
    source: str  # an address, or a model on the Hugging Face hub


class Weights(dict[str, torch.Tensor]):
    """Tensors by name, in single precision."""

    def __init__(
        self, path: str, device: torch.device, officials: Sequence[Official] = (), prefix: str = ""
    ) -> None:
        """Only the tensors whose names start with ``prefix`` are kept."""
        self.path = path
        self.sha256 = _sha256(path)
        try:
            if path.lower().endswith(".safetensors"):
                from safetensors import safe_open

                with safe_open(path, "pt") as file:
                    names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
                    tensors = {name: file.get_tensor(name) for name in names}
            elif self.is_one_of(*officials) and not zipfile.is_zipfile(path):
                tensors = _load_published(path, self.sha256)
            else:
                tensors = torch.load(path, "cpu", weights_only=True)
            kept = {name: each for name, each in tensors.items() if name.startswith(prefix)}
            super().__init__({name: each.to(device, torch.float32) for name, each in kept.items()})
        except pickle.UnpicklingError:
            fault = "holds more than tensors"
            if not zipfile.is_zipfile(path):
                fault += " or is in the format of torch before 1.6"
            raise InputError(
                f"{path} {fault}, and loading it could run code.",
                "Save a plain state_dict with a current torch, or give a .safetensors file.",
            ) from None
        except Exception as error:  # each format's reader has its own errors
            cause = f"{path} is not a file of weights: {str(error).splitlines()[:1]}."
            raise InputError(cause, "Is it damaged or cut off?") from None

    def __missing__(self, name: str) -> torch.Tensor:
        raise InputError(
            f"{self.path} has no {quote_for_message(name)}.", "It is for another network."
        )

    def is_one_of(self, *officials: Official) -> bool:
        """Whether the file is one of some published ones."""
        return any(self.sha256 == each.sha256 for each in officials)


def _load_published(path: str, sha256: str) -> dict[str, torch.Tensor]:
    """A published file in the format of torch before 1.6, which newer releases will not vet.

    It is loaded from the very bytes that have the published checksum, so it holds only tensors.
    """
    with open(path, "rb") as file:
        content = file.read()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise OSError("it changed while it was read")
    return dict(torch.load(io.BytesIO(content), "cpu", weights_only=False))


def load(
    officials: Sequence[Official], given: str | None, device: torch.device, prefix: str = ""
) -> Weights:
    """The user's file, folder or hub model; otherwise the first official file, if it is intact."""
    official = officials[0]
    if given is not None:
        return Weights(_path_of_given(given, official), device, officials, prefix)
    path = _from_address(official) if "://" in official.source else _from_hub(official.source)
    weights = Weights(path, device, officials, prefix)
    if not weights.is_one_of(official):
        cause = f"{path} is not the published file: its SHA-256 should start {official.sha256[:8]}."
        raise InputError(cause, "Delete it, and it will be downloaded again.")
    return weights


def _path_of_given(given: str, official: Official) -> str:
    if os.path.isfile(given):
        return given
    if os.path.isdir(given):
        for name in (official.file, HUB_FILE):
            path = os.path.join(given, name)
            if os.path.isfile(path):
                return path
        raise InputError(f"{given} has no {official.file}.", "Give the file itself.")
    is_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+(?<!\.pth)(?<!\.pt)(?<!\.safetensors)", given)
    if not is_name or os.path.exists(os.path.dirname(given)):
        raise InputError(f"{given}: No such file or directory.", "Check the path of the weights.")
    return _from_hub(given)


def _from_hub(model: str) -> str:
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(model, HUB_FILE)
        return (
            cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(model, HUB_FILE)
        )
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise InputError(
            f"The model {model} could not be downloaded ({type(error).__name__}).",
            f"Save https://huggingface.co/{model}/resolve/main/{HUB_FILE} in any folder,"
            f" and give {option_flag('weights', 'FOLDER')}.",
        ) from None


def _from_address(official: Official) -> str:
    """The folder is torch's own, so a file that another library fetched is used again."""
    import http.client
    import shutil
    import urllib.request

    path = os.path.join(torch.hub.get_dir(), "checkpoints", official.file)
    if os.path.exists(path):
        return path
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with (
            drafted(path) as draft,
            urllib.request.urlopen(official.source, timeout=TIMEOUT) as reply,
        ):
            with open(draft, "wb") as file:
                shutil.copyfileobj(reply, file)
            if _sha256(draft) != official.sha256:
                raise OSError("the downloaded file has the wrong checksum")
    except (OSError, http.client.HTTPException) as error:
        cause = f"{official.file} could not be downloaded: {getattr(error, 'reason', error)}."
        raise InputError(cause, f"Fetch {official.source}", f"and save it as {path}.") from None
    return path


def _sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
