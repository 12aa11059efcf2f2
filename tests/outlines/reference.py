"""A generated crop with prompts. Run as a script, it stores what the reference makes of them.

That needs `torch` and `transformers`, which are no dependencies: `python reference.py`.
"""

import json
from pathlib import Path

import numpy as np

SIDE = 448
VALUES = Path(__file__).with_name("reference.json")
# Each prompt has its points, their roles, and whether it has a prior mask.
PROMPTS = {
    "click": ([(200.5, 230.5)], [1], False),
    "box": ([(110, 170), (290, 290)], [2, 3], False),
    "refining": ([(200, 230), (300, 300), (150, 220)], [1, 0, 1], True),
}


def crop():
    """Return a striped ellipse that a disc touches, on ripples."""
    y, x = np.mgrid[:SIDE, :SIDE]
    pixels = np.stack([90 + 20 * np.sin(x / (7 + c) + y / 13) + 15 * c for c in range(3)], axis=-1)
    ellipse = np.hypot((x - 200) / 90, (y - 230) / 60) < 1
    pixels[ellipse] = (200, 120, 60) + 25 * np.sin(x[ellipse] / 5)[:, None]
    pixels[np.hypot(x - 300, y - 300) < 45] = 30, 40, 50
    return pixels.astype(np.uint8)


def prior():
    y, x = np.mgrid[: SIDE // 4, : SIDE // 4]
    return (12 - np.hypot(x - 50, y - 57) / 2).clip(-8, 8).astype(np.float32)


def sampled(masks):
    return masks[:, 8::16, 8::16]


def main():
    import torch
    from transformers import Sam2Config, Sam2Model

    name = "facebook/sam2.1-hiera-tiny"
    config = Sam2Config.from_pretrained(name)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    model = Sam2Model.from_pretrained(name, config=config).eval().requires_grad_(False)
    scaled = (crop() / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    features = model.get_image_embeddings(torch.tensor(scaled).float().permute(2, 0, 1)[None])
    values = {}
    for key, (points, roles, has_prior) in PROMPTS.items():
        # The reference has a pixel's centre at a whole number.
        places = torch.tensor(points).float() - 0.5
        asked = {"input_points": places[None, None], "input_labels": torch.tensor([[roles]])}
        if key == "box":
            asked = {"input_boxes": places.reshape(1, 1, 4)}
        if has_prior:
            asked["input_masks"] = torch.tensor(prior())[None, None]
        both = [model(image_embeddings=features, multimask_output=m, **asked) for m in (0, 1)]
        masks = torch.cat([each.pred_masks[0, 0] for each in both]).double().numpy()
        scores = torch.cat([each.iou_scores[0, 0] for each in both]).double().numpy()
        values[key] = {
            "logits": sampled(masks).round(2).tolist(),
            "areas": (masks > 0).sum(axis=(1, 2)).tolist(),
            "scores": scores.round(4).tolist(),
        }
    VALUES.write_text(json.dumps(values) + "\n")


if __name__ == "__main__":
    main()
