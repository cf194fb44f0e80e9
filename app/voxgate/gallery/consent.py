"""What counts as a record of consent, where the settings require one."""

from voxgate.errors import Problem


class ConsentRequired(Problem):
    status, code, title = 409, "consent_required", "A record of the speaker's consent is required"


def is_consent(record: object) -> bool:
    """Anything but null, false, an empty object or blank text. The record's content is not interpreted."""
    return bool(record.strip() if isinstance(record, str) else record)
