"""Seconds a megapixel of torchvision's stock Mask R-CNN. `speed.py` runs this on its own.

Its weights are random, which changes no layer's cost. Only the number of masks depends on them,
so that is set to MASKS an image. Images are decoded beforehand, and are not resized.
"""

import sys
import time

import torch
from torchvision.io import decode_image
from torchvision.models.detection import maskrcnn_resnet50_fpn

masks, *paths = sys.argv[1:]
images = [decode_image(path, mode="RGB") / 255 for path in paths]
model = maskrcnn_resnet50_fpn(
    weights=None,
    weights_backbone=None,
    min_size=min(images[0].shape[1:]),
    max_size=max(images[0].shape[1:]),
    box_score_thresh=0,
    box_detections_per_img=int(masks),
).eval()
with torch.inference_mode():
    model(images[:1])
    started = time.monotonic()
    for image in images:
        model([image])
    seconds = time.monotonic() - started
print(seconds / sum(image[0].numel() / 1e6 for image in images))
