"""The files of labelling tools: CVAT, LabelMe and Label Studio."""
