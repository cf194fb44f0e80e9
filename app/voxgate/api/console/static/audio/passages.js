// What people are asked to read. The words do not matter to the engine, but varied sounds do.

export const ENROLMENT_PASSAGES = [
  "The morning ferry leaves the harbour just before seven. On a clear day you can watch the lighthouse shrink " +
    "behind you, while gulls follow the boat all the way to the island.",
  "Our neighbour grows huge yellow pumpkins beside the garage. Each autumn she chooses the biggest one, wheels it " +
    "down to the village square, and usually comes home with a prize.",
  "A good loaf needs only flour, water, salt and patience. Mix the dough in the evening, let it rise through the " +
    "night, and enjoy the smell of fresh bread with your coffee.",
  "Thick fog covered the valley when we began to climb. By noon the sun had pushed through, and we could see five " +
    "church towers, a railway bridge and the whole length of the river.",
];

export const PROBE_SENTENCES = [
  "Good morning, I have just arrived and I would like to come in, please.",
  "The weather changed quickly, so we took the long road back through the forest.",
  "Please leave the parcel by the blue door, and I will fetch it this evening.",
];
