"""From a user's input to images that are ready to match.

    input --read--> RawAnnotations --+--> GroundTruth --+--> PairedImages
                                     +------------------+

1. ``forms`` tells the forms of input apart, and takes each through the steps below.
2. A reader in ``formats/objects`` gives one side's ``RawAnnotations``, in the source's own terms.
   ``sources`` calls it, and finds the truth's ``Catalog`` of images and classes.
3. ``ground_truth`` checks and converts the truth, which can then be used many times.
4. ``paired_images`` gives predictions the truth's images (``image_pairing``) and ``classes``,
   and converts them.

Small batches of arrays are checked at once, but wait as an ``ArrayBatch`` and take steps 3 and 4
together, which costs less.
"""
