"""From one uploaded recording to a recorded decision."""

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.gallery.cache import GalleryCache
from voxgate.monitoring.metrics import Stopwatch
from voxgate.recognition.authorise import authorise
from voxgate.recognition.conclude import conclude
from voxgate.recognition.idempotency import with_digest
from voxgate.recognition.question import Question
from voxgate.recognition.recognise import recognise
from voxgate.recognition.schemas import Answer
from voxgate.repository import Repository
from voxgate.settings import Settings
from voxgate.speakers.mend import mending
from voxgate.storage.retry import retrying
from voxgate_models.engine import Engine
from voxgate_models.voices import hear_voices


def decide(
    repository: Repository,
    gallery: GalleryCache,
    engine: Engine,
    settings: Settings,
    question: Question,
    upload: Upload,
    watch: Stopwatch,
) -> Answer:
    watch.lap("queue")
    question = authorise(repository.database, settings, with_digest(question, upload))
    (channels,) = decode_all([upload], question.audio_limits(settings), question.channel)
    watch.lap("decode")
    voices = hear_voices(engine, channels)
    watch.lap("hear")

    def attempt() -> Answer:
        with mending(repository, engine, question.claimed_id):
            judgement, revision = recognise(repository, gallery, engine, question, voices, settings.max_false_accept)
        watch.lap("search")
        with mending(repository, engine, judgement.verdict.speaker_id):  # the replay check reads their fingerprints
            answer = conclude(repository, settings, watch.metrics, question, judgement, revision)
        watch.lap("record")
        return answer

    return retrying(attempt)  # again if the speaker's clips changed between the two steps
