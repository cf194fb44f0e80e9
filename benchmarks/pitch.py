"""Our mean pitch beside Praat's, on one 3 s probe of each evaluation speaker, as Markdown.

Usage: python benchmarks/pitch.py. Needs praat-parselmouth and VOXGATE_SHARED.
"""

import os
from collections import defaultdict
from pathlib import Path
from time import process_time

import numpy as np
import parselmouth

from voxgate.audio.decode import decode_file
from voxgate.corpus.reader import by_speaker, read_corpus
from voxgate_models.arrays import RATE, Samples
from voxgate_models.features.pitch import HIGHEST_HZ, LOWEST_HZ, mean_pitch_hz
from voxgate_models.features.speech import Speech

SPEECH = Path(os.environ.get("VOXGATE_SHARED", "../shared")) / "speech" / "eval"


def ours_hz(samples: Samples) -> float:
    return mean_pitch_hz(Speech.detected(samples).pitches_hz) or np.nan


def praat_hz(samples: Samples) -> float:
    """Praat's own voicing decisions and path through the candidates, averaged as ours are."""
    pitch = parselmouth.Sound(samples, RATE).to_pitch_ac(pitch_floor=LOWEST_HZ, pitch_ceiling=HIGHEST_HZ)
    pitches_hz = pitch.selected_array["frequency"]
    return mean_pitch_hz(pitches_hz[pitches_hz > 0]) or np.nan


def main() -> None:
    if not SPEECH.is_dir():
        print(f"Skipped: {SPEECH} is absent. Set VOXGATE_SHARED.")
        return
    probes = [own[0] for own in by_speaker(r for r in read_corpus(SPEECH) if r.columns["role"] == "same").values()]
    clips = [decode_file(probe.path) for probe in probes]
    found_hz, cpu_ms = [], []
    for measure in (ours_hz, praat_hz):
        started = process_time()
        found_hz.append(np.array([measure(clip) for clip in clips]))
        cpu_ms.append(1000 * (process_time() - started) / len(clips))
    gaps = defaultdict(list)
    for probe, semitones in zip(probes, np.abs(12 * np.log2(found_hz[0] / found_hz[1])), strict=True):
        gaps[probe.columns["corpus"]].append(semitones)
    gaps["all"] = [gap for own in gaps.values() for gap in own]
    print("| Corpus | Clips | Median gap, semitones | Within 1 semitone, % | Over 6 apart, or no pitch, % |")
    print("| --- | --- | --- | --- | --- |")
    for corpus, own in gaps.items():
        near, far = 100 * np.mean(np.less_equal(own, 1)), 100 * np.mean(~np.less_equal(own, 6))
        print(f"| {corpus} | {len(own)} | {np.nanmedian(own):.2f} | {near:.1f} | {far:.1f} |")
    print(f"\nCPU time for a clip: ours {cpu_ms[0]:.2f} ms, Praat {cpu_ms[1]:.1f} ms.")


if __name__ == "__main__":
    main()
