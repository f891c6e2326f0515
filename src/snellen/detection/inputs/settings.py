"""What every step of reading needs to know, and what it implies for one source."""

from dataclasses import dataclass

from snellen.core.arrays import Codes, Floats
from snellen.core.parallel.threads import Workers
from snellen.detection.options import DetectionOptions
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.objects.annotations import RawAnnotations
from snellen.matching.conversion import Conversion


@dataclass(eq=False, repr=False)
class InputSettings:
    """The protocol, the options that say what the input means, and the threads."""

    protocol: DetectionProtocol
    options: DetectionOptions
    workers: Workers

    def stated_box_format(self, is_truth: bool) -> str | None:
        """What the options say of a side whose format leaves it open."""
        if is_truth and self.options.truth_box_format:
            return self.options.truth_box_format
        return self.options.box_format

    def box_format_of(self, annotations: RawAnnotations) -> str:
        """The user's word holds wherever the format leaves it open."""
        return self._stated_for(annotations) or annotations.box_format

    def assumed_box_format(self, annotations: RawAnnotations) -> str:
        """The format's custom; empty if the format or an option settles it."""
        is_open = annotations.is_coco_truth or not annotations.format_is_fixed
        return annotations.box_format if is_open and not self._stated_for(annotations) else ""

    def _stated_for(self, annotations: RawAnnotations) -> str | None:
        if annotations.is_coco_truth:
            return self.options.truth_box_format
        if annotations.format_is_fixed:
            return None
        return self.stated_box_format(is_truth=annotations.scores is None)

    def is_normalized(self, annotations: RawAnnotations) -> bool:
        """Whether the coordinates are fractions of the image."""
        if annotations.fractions is None:
            return bool(self.options.normalized)
        return annotations.fractions

    def conversion_of(
        self, annotations: RawAnnotations, image: Codes, label: Codes, image_sizes: Floats
    ) -> Conversion:
        """What turns the annotations into objects or predictions."""
        return Conversion(
            annotations,
            image,
            label,
            image_sizes,
            self.protocol.shape_rules,
            self.box_format_of(annotations),
            self.is_normalized(annotations),
            self.workers,
        )
