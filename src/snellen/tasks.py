"""The list of tasks. A line here gives a task its command and its name under ``snellen``."""

TASKS = {
    "detection": "average precision of boxes, rotated boxes, masks and keypoints",
    "tracking": "HOTA, MOTA and IDF1 of boxes that are followed through a video",
    "panoptic": "panoptic quality of things and stuff",
    "instances": "PQ, F1 and AJI of cells, nuclei and lesions that each have an id",
    "semantic": "mean IoU of label maps",
    "overlap": "Dice, IoU and surface distances of masks and volumes",
    "classification": "top-k accuracy, F1, AUROC and calibration",
    "regression": "absolute and squared errors of numbers",
    "saliency": "the S, E and F measures of saliency maps",
    "restoration": "PSNR, SSIM and LPIPS of images against their originals",
    "generation": "FID and KID of generated images against real ones",
    "text-detection": "the H-mean of text regions",
    "text-recognition": "word accuracy and error rates of read text",
    "text-spotting": "the H-mean of regions that are found and read",
}


def module_name(task: str) -> str:
    """``text-detection`` lives in ``snellen.text_detection``."""
    return task.replace("-", "_")
