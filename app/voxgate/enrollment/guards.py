"""What stops an enrolment, and what only earns a warning."""

from collections.abc import Sequence

from voxgate.enrollment.clips import NewClip
from voxgate.enrollment.schemas import EnrollmentWarning
from voxgate.errors import Forbidden, Problem
from voxgate.gallery.voices import StoredClip
from voxgate.keys.schemas import Key, Role
from voxgate.speakers.search import SpeakerRow
from voxgate_models.engine import Engine
from voxgate_models.gallery import Gallery
from voxgate_models.voiceprint import ClipSummary


class DifferentVoice(Problem):
    status, code, title = 409, "different_voice", "A clip is another person's voice"


class SpeakerFull(Problem):
    status, code, title = 409, "speaker_full", "The speaker has no room for more audio"


def check_may_change_clips(caller: Key, speaker: SpeakerRow | None) -> None:
    """Without this, an enroller could add their own voice to a speaker who has zones, and enter as them."""
    if caller.role is not Role.ADMIN and speaker is not None and speaker.zones:
        raise Forbidden("This speaker has zones, so only an admin may change their clips.")


def check_room(new: Sequence[NewClip], earlier: Sequence[StoredClip], max_seconds: float) -> None:
    stored, added = sum(clip.seconds for clip in earlier), sum(clip.seconds for clip in new)
    if stored + added > max_seconds:
        raise SpeakerFull(
            f"The speaker has {stored:.0f} s of audio, and {added:.0f} s more would pass the limit of "
            f"{max_seconds:.0f} s. Delete some of their enrollments, or send less."
        )


def check_one_voice(engine: Engine, new: Sequence[NewClip], earlier: Sequence[StoredClip]) -> None:
    odd = engine.other_voice([clip.summary for clip in new], [clip.summary for clip in earlier])
    if odd is not None:
        raise DifferentVoice(
            f"{new[odd].label} is not the voice of this speaker's other clips, so nothing was enrolled. "
            "Leave it out, or, if it is the same person, have an admin send it with ?force=true.",
            clip=new[odd].number,
        )


def lookalike_warnings(
    engine: Engine, gallery: Gallery, speaker_id: str, clips: Sequence[ClipSummary]
) -> list[EnrollmentWarning]:
    other = engine.lookalike(clips, gallery, other_than=speaker_id)
    if other is None:
        return []
    detail = f"This voice seems to be enrolled already as {other!r}. If it is the same person, keep one id."
    return [EnrollmentWarning(code="lookalike", detail=detail)]


def without_repeats(
    sent: Sequence[NewClip], earlier: Sequence[StoredClip]
) -> tuple[list[NewClip], list[EnrollmentWarning]]:
    """Return the clips that the speaker does not have yet, and the warnings about all that were sent."""
    seen = {clip.digest for clip in earlier}
    new: list[NewClip] = []
    warnings: list[EnrollmentWarning] = []
    for clip in sent:
        if clip.digest in seen:
            detail = f"{clip.label} is already enrolled, so it was not added again."
            warnings.append(EnrollmentWarning(code="duplicate", detail=detail, clip=clip.number))
        else:
            seen.add(clip.digest)
            new.append(clip)
            warnings.extend(clip.warnings)
    return new, warnings
