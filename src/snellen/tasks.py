"""The list of tasks. A line here gives a task its command and its name under ``snellen``."""

TASKS = {
    "detection": "average precision of boxes, rotated boxes, masks and keypoints",
    "tracking": "HOTA, MOTA and IDF1 of boxes that are followed through a video",
    "panoptic": "panoptic quality of things and stuff",
    "instances": "PQ, F1 and AJI of instance label maps: cells, nuclei and lesions",
    "semantic": "mean IoU of semantic segmentation label maps",
    "overlap": "Dice, IoU and surface distances of masks and volumes",
    "classification": "top-k accuracy, F1, AUROC and calibration",
    "regression": "MAE, RMSE and other errors of predicted numbers",
    "saliency": "the S, E and F measures of saliency maps",
    "restoration": "PSNR, SSIM and LPIPS of images against their originals",
    "generation": "FID and KID of generated images against real ones",
    "text-detection": "precision, recall and H-mean of detected text regions",
    "text-recognition": "word accuracy, CER and WER of recognised text (OCR)",
    "text-spotting": "the H-mean of text that is both detected and read correctly",
}


def module_name(task: str) -> str:
    """``text-detection`` lives in ``snellen.text_detection``."""
    return task.replace("-", "_")
