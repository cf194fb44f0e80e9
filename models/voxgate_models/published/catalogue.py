"""The published systems by name."""

from collections.abc import Callable, Mapping

from voxgate_models.published.exhaustive import EmGmm, LbgGmm, Vq
from voxgate_models.published.gaussian_selection import GaussianSelection
from voxgate_models.published.mfcc import Clip
from voxgate_models.published.system import System
from voxgate_models.published.ubm_lvq import GmmUbmLvq, GmmUbmLvqByGender, Lvq
from voxgate_models.published.vq_gmm import DistributedVqGmm, VqGmm

PUBLISHED: Mapping[str, Callable[[], System[Clip]]] = {
    "vq": Vq,
    "gmm": EmGmm,
    "vq-gmm": VqGmm,
    "distributed-vq-gmm": DistributedVqGmm,
    "gaussian-selection": GaussianSelection,
    "lbg-gmm": LbgGmm,
    "lvq": Lvq,
    "gmm-ubm-lvq": GmmUbmLvq,
    "gmm-ubm-lvq-by-gender": GmmUbmLvqByGender,
}
