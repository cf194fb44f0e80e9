// One recording as it grows. Its speech is a rough guess to guide the speaker; the service measures the real figure.

const SILENCE_DB = -90;
// Speech stands this far above the room's noise, which is the level of the quietest tenth of the take.
const SPEECH_OVER_NOISE_DB = 10;
const NOISE_SHARE = 0.1;
// A voice whose loudest moment is below this is too far from the microphone.
const QUIET_DB = -42;

export class Take {
  #blocks = [];
  #levelsDb = [];
  #rate;

  constructor(rate) {
    this.#rate = rate;
  }

  add(samples) {
    const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
    this.#levelsDb.push(Math.max(SILENCE_DB, 10 * Math.log10(power)));
    this.#blocks.push(Int16Array.from(samples, (sample) => Math.round(32767 * Math.max(-1, Math.min(1, sample)))));
  }

  get levelDb() {
    return this.#levelsDb.at(-1);
  }

  get seconds() {
    return this.#secondsOf(this.#blocks.length);
  }

  get speechSeconds() {
    return this.#secondsOf(this.#speech().filter(Boolean).length);
  }

  /** How long ago the speech stopped. */
  get pauseSeconds() {
    return this.#secondsOf(this.#blocks.length - 1 - this.#speech().lastIndexOf(true));
  }

  get isQuiet() {
    return Math.max(...this.#levelsDb) < QUIET_DB;
  }

  toBlob() {
    return new Blob(this.#blocks, { type: `audio/pcm;rate=${this.#rate};channels=1` });
  }

  #secondsOf(blocks) {
    return blocks && (blocks * this.#blocks[0].length) / this.#rate;
  }

  #speech() {
    // Many microphones begin with digital silence, which says nothing about the room.
    const heard = this.#levelsDb.filter((level) => level > SILENCE_DB).sort((a, b) => a - b);
    const noiseDb = heard[Math.floor(NOISE_SHARE * heard.length)];
    return this.#levelsDb.map((level) => level > noiseDb + SPEECH_OVER_NOISE_DB);
  }
}
