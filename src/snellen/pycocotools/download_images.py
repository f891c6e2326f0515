"""``COCO.download``."""

import time
from pathlib import Path
from urllib.request import urlopen

from snellen.coco_engine.settings import Entry
from snellen.formats.source import FilePath


def download_images(images: list[Entry], folder: FilePath) -> None:
    """A data set names these files, so it may neither leave the folder nor read local ones."""
    root = Path(folder).resolve()
    for number, image in enumerate(images):
        start = time.time()
        target = (root / image["file_name"]).resolve()
        if not target.is_relative_to(root):
            raise ValueError(f"The file name {image['file_name']!r} lies outside {folder}.")
        if not target.exists():
            if not image["coco_url"].startswith(("http://", "https://")):
                raise ValueError(f"{image['coco_url']!r} is not a web address.")
            with urlopen(image["coco_url"], timeout=60) as response:
                content = response.read()  # whole, so that a broken transfer leaves no file
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        print(f"downloaded {number}/{len(images)} images (t={time.time() - start:0.1f}s)")
