// Take audio files from a file chooser, or dropped anywhere on the page.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

export function fileDrop({ signal, multiple = false, onFiles }) {
  const chooser = h("input.unseen", { type: "file", multiple, onchange: () => take(chooser.files) });
  const text = multiple ? "Or drop audio files here, or " : "Or drop an audio file here, or ";
  const zone = h("label.drop", chooser, icon("upload"), h("span", text, h("u", "browse")));

  function take(files) {
    if (!files.length) return;
    const body = new FormData();
    for (const file of files) body.append("audio", file);
    chooser.value = "";
    onFiles(body);
  }

  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  }

  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  return zone;
}
