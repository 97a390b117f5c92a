// Keys and typed text. They go to an invisible text area, which is what brings dead keys, input
// methods, a phone's keyboard and the paste event.

// The editor's names for the keys that type nothing, by the browser's.
const KEY_NAMES = {
  ArrowDown: "Down",
  ArrowLeft: "Left",
  ArrowRight: "Right",
  ArrowUp: "Up",
  Backspace: "Backspace",
  Delete: "Del",
  End: "End",
  Enter: "Enter",
  Escape: "Esc",
  Home: "Home",
  Tab: "Tab",
};
const BRACKETS_BY_CODE = { BracketLeft: "[", BracketRight: "]" };
const PRINTABLE_ASCII = /^[!-~]$/;
// What is left to the browser: reloading, full screen, its tools, its address bar, its tabs, its
// zoom and its history. Ctrl+V is among them, because the paste event follows from it.
const BROWSER_CHORDS = [
  /F(5|11|12)$/,
  /^Ctrl\+(Shift\+)?[RLV\d=+-]$/,
  /^Ctrl\+Shift\+[IJ]$/,
  /^Alt\+(Left|Right|[DEF\d])$/,
];
const MAX_TEXT_LENGTH = 256; // In one message.
const INPUT_METHOD_KEY_CODE = 229; // That of any key which an input method has handled.

/** The text area that has the keyboard while the editor does, and the sender of what is typed. */
class KeyboardInput {
  #send;
  #sentText = []; // The characters in the text area that the editor has been given.
  #wantsText = false;

  constructor(send, signal) {
    this.#send = send;
    const area = document.createElement("textarea");
    // A phone zooms in on a field whose font is smaller.
    area.style.cssText = `position: absolute; left: 0; top: 0; width: 1px; height: 1px; padding: 0;
      border: 0; opacity: 0; font-size: 16px; resize: none; pointer-events: none`;
    Object.assign(area, { inputMode: "none", autocapitalize: "off", spellcheck: false });
    area.setAttribute("autocorrect", "off");
    area.setAttribute("aria-label", "The glife editor");
    area.addEventListener("keydown", (event) => this.#keyDown(event), { signal });
    area.addEventListener("input", (event) => this.#input(event.isComposing), { signal });
    area.addEventListener("compositionend", () => this.#input(false), { signal });
    this.element = area;
  }

  get hasFocus() {
    return this.element.matches(":focus");
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /** Show a phone's keyboard while the editor has a text field open, and hide it otherwise. */
  setWantsText(wantsText) {
    if (wantsText === this.#wantsText) return;
    this.#wantsText = wantsText;
    this.element.inputMode = wantsText ? "text" : "none";
    if (this.hasFocus && navigator.maxTouchPoints) this.refocus();
  }

  /** Take the focus afresh, which is when a phone decides whether to show its keyboard. */
  refocus() {
    this.element.blur();
    this.focus();
  }

  #keyDown(event) {
    event.stopPropagation(); // A notebook has shortcuts of its own.
    // In Safari, the Enter that accepts an input method's text comes after the composition's end.
    const endsComposition = event.key === "Enter" && event.keyCode === INPUT_METHOD_KEY_CODE;
    if (event.isComposing || endsComposition || (event.metaKey && !IS_APPLE)) return;
    const message = this.#messageFor(event);
    if (!message) return;
    event.preventDefault();
    this.#clear();
    this.#send({ ...message, shift: event.shiftKey, isRepeat: event.repeat });
  }

  /** Return the message for a key, or null if it is the browser's or will come as input. */
  #messageFor(event) {
    // On a Mac, Cmd+Space and Cmd+Tab belong to the system, so Ctrl counts too.
    const isAltGr = event.getModifierState("AltGraph") || (event.ctrlKey && event.altKey);
    const ctrl = !isAltGr && (event.ctrlKey || (IS_APPLE && event.metaKey));
    // Option types characters, such as the brackets of a German keyboard.
    const isOptionText = IS_APPLE && (this.#wantsText || PRINTABLE_ASCII.test(event.key));
    const alt = event.altKey && !isOptionText && (IS_APPLE || !isAltGr);
    if ([...event.key].length === 1 && !ctrl && !alt) return { type: "Text", text: event.key };
    const name = keyName(event, ctrl || alt);
    const chord = `${ctrl ? "Ctrl+" : ""}${alt ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${name}`;
    const isBrowsers = BROWSER_CHORDS.some((pattern) => pattern.test(chord));
    return name && !isBrowsers ? { type: "Key", name, ctrl, alt } : null;
  }

  /** Send the difference that an input method has made to the text area, as keys. */
  #input(isComposing) {
    // Outside a text field, a word's drafts and their Backspaces would be taken as commands.
    if (isComposing && !this.#wantsText) return;
    const text = [...this.element.value];
    let kept = 0;
    while (kept < text.length && text[kept] === this.#sentText[kept]) kept += 1;
    this.#sentText.slice(kept).forEach(() => this.#send({ type: "Key", name: "Backspace" }));
    for (let start = kept; start < text.length; start += MAX_TEXT_LENGTH) {
      this.#send({ type: "Text", text: text.slice(start, start + MAX_TEXT_LENGTH).join("") });
    }
    this.#sentText = text;
    if (!isComposing) this.#clear();
  }

  #clear() {
    this.element.value = "";
    this.#sentText = [];
  }
}

/** Return the editor's name for a key, or undefined. A chord can be of a key that types. */
function keyName({ key, code }, isChord) {
  if (/^F\d\d?$/.test(key)) return key;
  if (key in KEY_NAMES || !isChord) return KEY_NAMES[key];
  if (key === " ") return "Space";
  if (PRINTABLE_ASCII.test(key)) return key.toUpperCase();
  // With Option, or in another alphabet, go by the key's place.
  return BRACKETS_BY_CODE[code] ?? code.match(/^(?:Key|Digit)(.)$/)?.[1];
}
