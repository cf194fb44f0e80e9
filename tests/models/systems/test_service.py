import numpy as np

from voxgate_models.arrays import RATE
from voxgate_models.engine import Engine
from voxgate_models.synthetic import Voice
from voxgate_models.systems.service import Voxgate


def test_silence_is_neither_enrolled_nor_named():
    system = Voxgate(Engine.load())
    silence = system.front_end(np.zeros(3 * RATE, np.float32), None)
    enrolment, probe = (system.front_end(Voice.numbered(1).say(5, seed), None) for seed in (0, 1))
    assert system.fit([silence], ["ann"]).predict([probe]) == [None]
    system.fit([silence, enrolment], ["ann", "bo"])
    assert system.predict([probe, silence]) == ["bo", None]
    assert np.isfinite(system.decision_function([probe])).tolist() == [[False, True]]
