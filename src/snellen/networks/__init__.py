"""The networks of LPIPS and FID, as plain functions of their weights. They need torch."""

from snellen.core.extras import require

require("networks", "Running a network", "torch", "safetensors", "huggingface_hub")
