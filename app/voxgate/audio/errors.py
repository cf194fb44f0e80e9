"""The ways in which an upload is refused."""

from voxgate.errors import Problem


class UploadStalled(Problem):
    status, code, title = 408, "upload_stalled", "The upload stalled"


class RequestTooLarge(Problem):
    status, code, title = 413, "request_too_large", "The request is too large"


class AudioTooLong(Problem):
    status, code, title = 413, "audio_too_long", "The audio is too long"


class UnsupportedAudio(Problem):
    status, code, title = 415, "unsupported_audio", "Not audio that can be read"


class BrokenUpload(Problem):
    status, code, title = 422, "broken_upload", "The upload is malformed"


class MissingAudio(Problem):
    status, code, title = 422, "missing_audio", "No audio was sent"


class TooManyClips(Problem):
    status, code, title = 422, "too_many_clips", "Too many clips were sent"


class EmptyAudio(Problem):
    status, code, title = 422, "empty_audio", "The audio is empty"


class InvalidAudio(Problem):
    status, code, title = 422, "invalid_audio", "The audio is not valid"
