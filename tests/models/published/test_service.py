import numpy as np

from tests.support.vectors import built_in_engine
from voxgate_models.arrays import RATE
from voxgate_models.published.service import Voxgate
from voxgate_models.synthetic import Voice


def test_silence_is_neither_enrolled_nor_named():
    system = Voxgate(built_in_engine())
    silence = system.front_end(np.zeros(3 * RATE, np.float32), None)
    enrolment, probe = (system.front_end(Voice.numbered(1).say(5, seed), None) for seed in (0, 1))
    assert system.fit([silence], ["ann"]).predict([probe]) == [None]
    system.fit([silence, enrolment], ["ann", "bo"])
    assert system.predict([probe, silence]) == ["bo", None]
    assert np.isfinite(system.decision_function([probe])).tolist() == [[False, True]]
