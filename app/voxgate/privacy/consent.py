"""What counts as a record of consent, where the settings require one."""

from voxgate.errors import Problem


class ConsentRequired(Problem):
    status, code, title = 409, "consent_required", "A record of the speaker's consent is required"


def is_consent(record: object) -> bool:
    """Not null, false, an empty object or blank text. What a record says is the operator's affair."""
    return bool(record.strip() if isinstance(record, str) else record)
