"""The thesis's baselines that score everyone with one model."""

from voxgate_models.published import banks
from voxgate_models.published.mfcc import Clip, Mfcc
from voxgate_models.published.system import Prediction, System


class Vq(System[Clip]):
    """An LBG codebook for each speaker; the lowest distortion wins."""

    front_end = Mfcc()

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        self._codebooks = banks.codebook_bank(map(Clip.joined, enrolments))

    def rank(self, clip: Clip) -> Prediction:
        return Prediction.of(-banks.distortions(clip.frames, self._codebooks))


class EmGmm(System[Clip]):
    """A GMM for each speaker, trained by EM; the highest mean log-likelihood wins."""

    front_end = Mfcc()
    em_rounds = banks.EM_ROUNDS

    def _fit(self, enrolments: list[list[Clip]]) -> None:
        self._gmms = banks.gmm_bank(banks.speaker_gmms(map(Clip.joined, enrolments), self.em_rounds))

    def rank(self, clip: Clip) -> Prediction:
        return Prediction.of(banks.mean_log_likelihoods(clip.frames, self._gmms))


class LbgGmm(EmGmm):
    """Singh et al. (2003): the LBG cells are the mixture, with no EM."""

    em_rounds = 0
