"""A client that changes speakers at random, and knows from the answers what the service must hold."""

import random
import threading
from collections import Counter
from itertools import count
from typing import Any, NamedTuple

import httpx

from tests.support.service import Api, speaker_path, speech

# Most have the one voice, so that their subgroup splits and merges.
VOICES = (1, 1, 1, 0)
# A clip is known by its length. The first two go in one request, which must be stored whole or not at all.
FIRST_SECONDS, EXTRA_SECONDS = (4, 5), 3


class Held(NamedTuple):
    clip_seconds: tuple[float, ...]
    zones: tuple[str, ...] = ()

    @classmethod
    def of(cls, speaker: dict[str, Any]) -> "Held":
        return cls(tuple(clip["seconds"] for clip in speaker["enrollments"]), tuple(speaker["zones"]))


class Ledger:
    """It alone changes its speakers, one request at a time, so at most one change is ever in doubt."""

    def __init__(self, name: str) -> None:
        self._name, self._chance, self._numbers = name, random.Random(name), count()
        self._held: dict[str, Held] = {}
        self._clip_ids: dict[str, list[str]] = {}
        self._erased: set[str] = set()
        self._in_doubt: tuple[str, Held | None] | None = None
        self.event_ids: set[int] = set()
        self.tally: Counter[str] = Counter()

    def work(self, api: Api, wanted_speakers: int, stop: threading.Event) -> bool:
        """Until told to stop. False if the server went away first."""
        try:
            while not stop.is_set():
                self._step(api, wanted_speakers)
        except httpx.TransportError:
            return False
        return True

    def settle(self, speakers: dict[str, dict[str, Any]]) -> None:
        """Insist that what is stored is what was acknowledged, and that a change cut short is whole or absent."""
        stored = {name: Held.of(speaker) for name, speaker in speakers.items() if name.startswith(self._name)}
        if self._in_doubt:
            speaker_id, after = self._in_doubt
            was_applied = stored.get(speaker_id) == after
            self.tally["changes cut short and stored whole" if was_applied else "changes cut short and absent"] += 1
            if was_applied:
                self._note(speaker_id, after, speakers.get(speaker_id))
            self._in_doubt = None
        assert stored == self._held, f"Stored and acknowledged differ: {stored.items() ^ self._held.items()}"
        for name in stored:
            assert _clip_ids(speakers[name]) == self._clip_ids[name], f"{name} has other clips than were acknowledged"

    def _step(self, api: Api, wanted_speakers: int) -> None:
        action = self._chance.choice(("resize", "resize", "clip", "zone", "identify", "identify"))
        if not self._held or (action == "resize" and len(self._held) < wanted_speakers):
            speaker_id = f"{self._name}-{next(self._numbers)}"
            self._enroll(api, speaker_id, Held(()), FIRST_SECONDS)
            return
        speaker_id, held = self._chance.choice(sorted(self._held.items()))
        path = speaker_path(speaker_id)
        if action == "identify":
            self._identify(api, speaker_id)
        elif action == "resize":
            self._change(api, "deletions", speaker_id, None, "DELETE", path)
        elif action == "zone":
            after = held._replace(zones=() if held.zones else ("lobby",))
            self._change(api, "changes of zone", speaker_id, after, "PATCH", path, json={"zones": after.zones})
        elif EXTRA_SECONDS in held.clip_seconds:
            after, clip_id = held._replace(clip_seconds=FIRST_SECONDS), self._clip_ids[speaker_id][-1]
            self._change(api, "clips removed", speaker_id, after, "DELETE", f"{path}/enrollments/{clip_id}")
        else:
            self._enroll(api, speaker_id, held, (EXTRA_SECONDS,))

    def _enroll(self, api: Api, speaker_id: str, held: Held, seconds: tuple[int, ...]) -> None:
        files = [("audio", speech(_voice(speaker_id), length, length)) for length in seconds]
        after, path = held._replace(clip_seconds=held.clip_seconds + seconds), f"{speaker_path(speaker_id)}/enrollments"
        self._change(api, "enrolments", speaker_id, after, "POST", f"{path}?force=true", files=files)

    def _identify(self, api: Api, speaker_id: str) -> None:
        answer = api.identify(speech(_voice(speaker_id)))
        named = {candidate["speaker_id"] for candidate in answer["candidates"]}
        assert not named & self._erased, f"{named & self._erased} was found after being deleted"
        self.event_ids.add(int(answer["event_id"]))
        self.tally["decisions"] += 1

    def _change(self, api: Api, kind: str, speaker_id: str, after: Held | None, *call: str, **body: Any) -> None:
        self._in_doubt = (speaker_id, after)
        response = api.request(*call, **body)
        assert response.is_success, response.text
        self._note(speaker_id, after, response.json() if response.content else None)
        self._in_doubt = None
        self.tally[kind] += 1

    def _note(self, speaker_id: str, held: Held | None, speaker: dict[str, Any] | None) -> None:
        if held is None:
            del self._held[speaker_id]
            self._erased.add(speaker_id)
        else:
            self._held[speaker_id] = held
            self._clip_ids[speaker_id] = _clip_ids(speaker) if speaker else self._clip_ids[speaker_id][:-1]


def _voice(speaker_id: str) -> int:
    return VOICES[int(speaker_id.rpartition("-")[2]) % len(VOICES)]


def _clip_ids(speaker: dict[str, Any]) -> list[str]:
    return [clip["id"] for clip in speaker["enrollments"]]
