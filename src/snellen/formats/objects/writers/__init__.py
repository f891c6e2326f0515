"""Write objects or predictions as COCO, YOLO or CSV files."""
