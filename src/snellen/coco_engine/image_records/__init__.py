"""The records of ``evalImgs``: one for each image, category and size band."""
