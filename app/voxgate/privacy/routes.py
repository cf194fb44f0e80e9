from urllib.parse import quote

from fastapi import Response

from voxgate.privacy.export import export_speaker
from voxgate.text import SpeakerId
from voxgate.web.access import Caller, CurrentService, guarded_router

router = guarded_router("speakers")


class ZipResponse(Response):
    media_type = "application/zip"


@router.get("/v1/speakers/{speaker_id}/export", response_class=ZipResponse)
def get_export(service: CurrentService, caller: Caller, speaker_id: SpeakerId) -> ZipResponse:
    """All that is held on a person: details, consent, recordings, models and events."""
    disposition = f"attachment; filename=voxgate-speaker.zip; filename*=UTF-8''voxgate-{quote(speaker_id, safe='')}.zip"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return ZipResponse(export_speaker(service, caller, speaker_id), headers=headers)
