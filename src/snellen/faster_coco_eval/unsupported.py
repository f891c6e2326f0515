"""The error for a part of faster-coco-eval that the stand-in lacks."""


def unsupported(what: str) -> NotImplementedError:
    """To be raised. ``docs/faster-coco-eval.md`` lists these parts."""
    return NotImplementedError(
        f"snellen's stand-in for faster-coco-eval does not support {what}."
        " For that, use faster-coco-eval itself, without `snellen exec` or install()."
    )
