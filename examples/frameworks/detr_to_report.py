"""Score facebook/detr-resnet-50 on a COCO data set, and write a report.

    python detr_to_report.py instances_val2017.json val2017/ --limit 100

Needs transformers and timm. The model is downloaded from Hugging Face on the first run.
"""

import argparse
import json
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

import snellen

MODEL = "facebook/detr-resnet-50"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("truth", type=Path, help="COCO JSON, with COCO's category ids")
    parser.add_argument("images", type=Path, help="the folder of its images")
    parser.add_argument("--limit", type=int, help="score only the first so many images")
    parser.add_argument("--report", default="report.html")
    arguments = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    processor = AutoImageProcessor.from_pretrained(MODEL)
    model = AutoModelForObjectDetection.from_pretrained(MODEL).to(device).eval()

    # The file has the crowds and the masks' areas, which the official numbers need.
    evaluator = snellen.detection.Evaluator(truth=arguments.truth)
    entries = json.loads(arguments.truth.read_bytes())["images"]
    for entry in entries[: arguments.limit]:
        image = Image.open(arguments.images / entry["file_name"]).convert("RGB")
        with torch.no_grad():
            outputs = model(**processor(image, return_tensors="pt").to(device))
        predictions = processor.post_process_object_detection(
            outputs, threshold=0, target_sizes=[(image.height, image.width)]
        )
        evaluator.update(predictions, ids=[entry["id"]])

    result = evaluator.compute()
    print(result)
    snellen.write_report(result, arguments.report, images=arguments.images)


if __name__ == "__main__":
    main()
