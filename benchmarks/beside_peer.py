"""What the outside benchmark's `speed` leaves out, in turns with the peer: python -m benchmarks.beside_peer

Median milliseconds over HTTP with 100 enrolled: enrolling 24 s, and identifying a member and a stranger.
"""

import sys
import time

import numpy as np

from tests.support.shared import shared

EVAL = shared("speech/eval")
sys.path.append(str(shared("bench")))
import trials  # noqa: E402
from service import PEER, form, running, wav  # noqa: E402


def main() -> None:
    people, (members, _) = trials.enrolments(EVAL), trials.halves(EVAL)
    probes = trials.probes(EVAL, "same")[::3]
    enrolments = {name: form(*(wav(clip.read()) for clip in people[name])) for name in members}
    requests = {
        "enrol 24 s": [(f"/v1/speakers/{name}/enrollments?force=true", body) for name, body in enrolments.items()],
        "member": [("/v1/identify", form(wav(clip.read()))) for clip in probes if clip.speaker in members],
        "stranger": [("/v1/identify", form(wav(clip.read()))) for clip in probes if clip.speaker not in members],
    }
    with running("voxgate serve") as product, running(PEER) as peer:
        for title, calls in requests.items():
            ours, theirs = median_ms(product, calls), median_ms(peer, calls[:30])
            print(f"{title:11} voxgate {ours:6.2f} ms   peer {theirs:6.2f} ms   {theirs / ours:.1f} times as fast")


def median_ms(service, calls) -> float:
    seconds = []
    for path, body in calls:
        started = time.perf_counter()
        status, answer = service.call("POST", path, body)
        seconds.append(time.perf_counter() - started)
        assert status < 300, answer
    return 1000 * float(np.median(seconds))


if __name__ == "__main__":
    main()
