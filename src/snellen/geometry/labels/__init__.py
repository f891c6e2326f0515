"""Label maps and volumes: their pairs of labels, boxes and connected components."""
