"""What stops an enrolment, and what only earns a warning."""

from collections.abc import Sequence

from voxgate.enrollment.recordings import Recording
from voxgate.enrollment.schemas import EnrollmentWarning
from voxgate.errors import Forbidden, Problem
from voxgate.gallery.voices import Clip
from voxgate.keys.schemas import Key, Role
from voxgate.service import Service
from voxgate.speakers.search import SpeakerRow
from voxgate_models.engine import Engine
from voxgate_models.voiceprint import ClipSummary


class DifferentVoice(Problem):
    status, code, title = 409, "different_voice", "A clip is another person's voice"


class SpeakerFull(Problem):
    status, code, title = 409, "speaker_full", "The speaker has no room for more audio"


def check_may_change_clips(caller: Key, speaker: SpeakerRow | None) -> None:
    """Otherwise an enroller could lend their own voice to someone with access."""
    if caller.role is not Role.ADMIN and speaker is not None and speaker.zones:
        raise Forbidden("This speaker has zones, so only an admin may change their clips.")


def check_room(new: Sequence[Recording], earlier: Sequence[Clip], max_seconds: float) -> None:
    stored, added = sum(clip.seconds for clip in earlier), sum(recording.seconds for recording in new)
    if stored + added > max_seconds:
        raise SpeakerFull(
            f"The speaker has {stored:.0f} s of audio, and {added:.0f} s more would pass the limit of "
            f"{max_seconds:.0f} s. Delete some of their enrollments, or send less."
        )


def check_one_voice(engine: Engine, new: Sequence[Recording], earlier: Sequence[Clip]) -> None:
    odd = engine.other_voice([recording.summary for recording in new], [clip.summary for clip in earlier])
    if odd is not None:
        raise DifferentVoice(
            f"{new[odd].label} is not the voice of this speaker's other clips, so nothing was enrolled. "
            "Leave it out, or, if it is the same person, have an admin send it with ?force=true."
        )


def lookalike_warnings(service: Service, speaker_id: str, clips: Sequence[ClipSummary]) -> list[EnrollmentWarning]:
    other = service.engine.lookalike(clips, service.gallery.latest().gallery, other_than=speaker_id)
    if other is None:
        return []
    detail = f"This voice seems to be enrolled already as {other!r}. If it is the same person, keep one id."
    return [EnrollmentWarning(code="lookalike", detail=detail)]


def without_repeats(
    recordings: Sequence[Recording], earlier: Sequence[Clip]
) -> tuple[list[Recording], list[EnrollmentWarning]]:
    """The recordings that the speaker does not have yet, and all that there is to say about each one sent."""
    seen = {clip.digest for clip in earlier}
    new: list[Recording] = []
    warnings: list[EnrollmentWarning] = []
    for recording in recordings:
        if recording.digest in seen:
            detail = f"{recording.label} is already enrolled, so it was not added again."
            warnings.append(EnrollmentWarning(code="duplicate", detail=detail))
        else:
            seen.add(recording.digest)
            new.append(recording)
            warnings.extend(recording.warnings)
    return new, warnings
