"""The works that the methods may cite."""

import re
from collections.abc import Iterable

_ICCV = "Proceedings of the IEEE International Conference on Computer Vision"
# Each by the words with which a text cites it.
WORKS = {
    "Angelopoulos et al. 2023": "Angelopoulos AN, Bates S, Fannjiang C, Jordan MI, Zrnic T (2023) "
    "Prediction-powered inference. Science 382: 669-674. doi:10.1126/science.adi6000",
    "Colwell et al. 2004": "Colwell RK, Mao CX, Chang J (2004) Interpolating, extrapolating, and "
    "comparing incidence-based species accumulation curves. Ecology 85: 2717-2727. "
    "doi:10.1890/03-0557",
    "Fay and Feuer 1997": "Fay MP, Feuer EJ (1997) Confidence intervals for directly standardized "
    "rates: a method based on the gamma distribution. Statistics in Medicine 16: 791-801.",
    "He et al. 2016": "He K, Zhang X, Ren S, Sun J (2016) Deep residual learning for image "
    "recognition. Proceedings of the IEEE Conference on Computer Vision and Pattern Recognition: "
    "770-778.",
    "He et al. 2017": f"He K, Gkioxari G, Dollár P, Girshick R (2017) Mask R-CNN. {_ICCV}. "
    "doi:10.1109/ICCV.2017.322",
    "Howard et al. 2019": "Howard A, Sandler M, Chu G, et al. (2019) Searching for MobileNetV3. "
    "Proceedings of the IEEE/CVF International Conference on Computer Vision: 1314-1324.",
    "Hurlbert 1971": "Hurlbert SH (1971) The nonconcept of species diversity: a critique and "
    "alternative parameters. Ecology 52: 577-586. doi:10.2307/1934145",
    "Korn and Graubard 1998": "Korn EL, Graubard BI (1998) Confidence intervals for proportions "
    "with small expected number of positive counts estimated from survey data. Survey Methodology "
    "24: 193-201.",
    "Lin et al. 2017": "Lin TY, Goyal P, Girshick R, He K, Dollár P (2017) Focal loss for dense "
    f"object detection. {_ICCV}. doi:10.1109/ICCV.2017.324",
    "Shannon 1948": "Shannon CE (1948) A mathematical theory of communication. Bell System "
    "Technical Journal 27: 379-423. doi:10.1002/j.1538-7305.1948.tb01338.x",
    "Simpson 1949": "Simpson EH (1949) Measurement of diversity. Nature 163: 688. "
    "doi:10.1038/163688a0",
    "Zou and Donner 2008": "Zou GY, Donner A (2008) Construction of confidence limits about effect "
    "measures: a general approach. Statistics in Medicine 27: 1693-1702. doi:10.1002/sim.3095",
    "Zurowietz et al. 2018": "Zurowietz M, Langenkämper D, Hosking B, Ruhl HA, Nattkemper TW "
    "(2018) MAIA\N{EM DASH}A machine learning assisted image annotation method for environmental "
    "monitoring and exploration. PLoS ONE 13: e0207498. doi:10.1371/journal.pone.0207498",
}
_PAGES = re.compile(r"(?<=: )(\d+)-(\d+)")


def references(texts: Iterable[str]) -> list[str]:
    """Return the works that the texts cite, in the order of their authors."""
    text = " ".join(texts).replace("(", "")  # A work may be cited as "Simpson (1949)".
    cited = (work for citation, work in sorted(WORKS.items()) if citation in text)
    return [_PAGES.sub("\\1\N{EN DASH}\\2", work) for work in cited]
