"""What stops an enrolment, and what only earns a warning."""

from collections.abc import Sequence

from voxgate.enrollment.clips import NewClip
from voxgate.enrollment.schemas import EnrollmentWarning
from voxgate.errors import Forbidden, Problem
from voxgate.gallery.voices import StoredClip
from voxgate.keys.schemas import Key, Role
from voxgate.speakers.search import SpeakerRow
from voxgate_models.engine import Engine
from voxgate_models.guards import agreements, enrolled_as, is_another_voice, is_doubtful
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.summary import ClipSummary


class DifferentVoice(Problem):
    status, code, title = 409, "different_voice", "A clip is another person's voice"


class AlreadyEnrolled(Problem):
    status, code, title = 409, "already_enrolled", "The voice is enrolled under another id"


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


def check_own_voice(engine: Engine, new: Sequence[NewClip], earlier: Sequence[StoredClip]) -> list[EnrollmentWarning]:
    """Refuse a clip that is clearly not the voice of the speaker's other clips, and warn of one that may not be."""
    warnings = []
    for index, score in agreements(engine, [clip.summary for clip in new], [clip.summary for clip in earlier]).items():
        clip = new[index]
        if is_another_voice(engine, score):
            raise DifferentVoice(
                f"{clip.label} is not the voice of this speaker's other clips, so nothing was enrolled. "
                "Leave it out, or, if it is the same person, have an admin send it with ?force=true.",
                clip=clip.number,
            )
        if is_doubtful(engine, score):
            detail = f"{clip.label} is not much like this speaker's other clips. If it is someone else, remove it."
            warnings.append(EnrollmentWarning(code="doubtful_voice", detail=detail, clip=clip.number))
    return warnings


def check_one_id(
    engine: Engine, gallery: Gallery, caller: Key, speaker_id: str, new: Sequence[NewClip], *, force: bool
) -> list[EnrollmentWarning]:
    """Refuse a voice that is enrolled under another id, since a door could then name neither. If forced, warn."""
    speeches = [(clip.label, clip.number, clip.summary) for clip in new]
    if len(new) > 1:  # together, short clips may show what none does alone
        speeches.append(("This speech", None, ClipSummary.joined([clip.summary for clip in new])))
    for label, number, summary in speeches:
        ids = enrolled_as(engine, summary, gallery)
        if not (others := [other for other in ids if other != speaker_id]):
            continue
        # Anyone else could otherwise learn who spoke in any recording, with no lock-out and no event.
        whose = repr(others[0]) if caller.role is Role.ADMIN else "another speaker"
        if force:
            detail = f"This voice is also enrolled as {whose}. Keep one id, or have doors verify the two."
            return [EnrollmentWarning(code="lookalike", detail=detail)]
        if speaker_id not in ids:  # if it is, an admin has already allowed the two ids
            raise AlreadyEnrolled(
                f"{label} is the voice of {whose}, so nothing was enrolled. Use that id, or, if these are two "
                "people, have an admin send it with ?force=true.",
                clip=number,
            )
    return []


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
