"""The parameters of the published method. The defaults are the paper's."""

from pydantic import Field, field_validator

from benthoscope.api.fields import Request

# Settings that every job has, where the paper's value differs from ours.
PAPER_DEFAULTS = {
    "backbone": "timm/resnet101.a1_in1k",
    "training_steps": 30_000,
    "single_class": True,
    "embed": False,
    "link_tracks": False,
}


class PaperSettings(Request):
    thumbnail_px: int = Field(default=500, ge=8, le=1000, description="Of images, to cluster them.")
    entropy_radius: int = Field(default=3, ge=1, le=20, description="Of the local entropy.")
    patch_px: int = Field(default=39, ge=3, le=63, description="The autoencoder's input. Odd.")
    compression: float = Field(default=0.1, gt=0, le=0.5, description="Latent units an input.")
    patches: int = Field(default=10_000, ge=1, le=50_000, description="To learn a cluster from.")
    epochs: int = Field(default=100, ge=1, le=10_000, description="Of each autoencoder.")
    batch_size: int = Field(default=128, ge=1, le=4096, description="Patches a step.")
    learning_rate: float = Field(default=1e-3, gt=0, le=1, description="The autoencoder's.")
    stride: int = Field(default=2, ge=1, le=32, description="Between the patches that are scored.")
    percentile: float = Field(default=99, ge=50, lt=100, description="Of a map, as threshold.")
    min_side_px: float = Field(default=30, ge=1, le=4000, description="Of a proposal.")
    accepts_per_class: int = Field(default=600, ge=1, le=100_000, description="Ends Stage II.")
    crop_px: int = Field(default=500, ge=96, le=1024, description="Of a training sample.")
    crops_per_step: int = Field(default=2, ge=1, le=16, description="The detector's batch.")
    max_blur: float = Field(
        default=2, ge=0, le=10, description="The largest sigma of a crop's blur."
    )
    head_share: float = Field(
        default=2 / 3, ge=0, le=1, description="The steps that leave the backbone as it is."
    )
    head_rate: float = Field(default=1e-3, gt=0, le=1, description="The learning rate of those.")
    final_rate: float = Field(default=1e-4, gt=0, le=1, description="That of the others.")

    @field_validator("patch_px")
    @classmethod
    def _has_a_centre(cls, side: int) -> int:
        if side % 2 == 0:
            raise ValueError("a patch needs a centre pixel, so its side must be odd")
        return side
