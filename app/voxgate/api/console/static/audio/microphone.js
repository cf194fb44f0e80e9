// Record from the microphone, untouched and uncompressed.

import { Take } from "./take.js";

// The browser's processing reshapes the very qualities that tell one voice from another.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it for this site, beside the browser's address bar.",
  NotFoundError: "No microphone was found. Plug one in, or use a file.",
  NotReadableError: "The microphone could not be opened. Close any other program that uses it.",
};

/** Resolves to a Take once `stop` fires, the microphone goes away, or `onProgress(take)` returns true. */
export async function record(onProgress, stop) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? error.message);
  });
  const [track] = stream.getAudioTracks();
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const capture = new AudioWorkletNode(context, "capture", mono);
    const take = new Take(context.sampleRate);
    context.createMediaStreamSource(stream).connect(capture);
    await new Promise((finish) => {
      if (stop.aborted) finish();
      stop.onabort = track.onended = finish;
      capture.port.onmessage = ({ data }) => {
        take.add(data);
        if (onProgress(take)) finish();
      };
    });
    capture.port.onmessage = null;
    return take;
  } finally {
    track.stop();
    context.close();
  }
}
