// Files and the clipboard. A browser allows some of this only during a click or a key, so when it
// refuses, the notice offers a button.

const MAX_UPLOAD_PARTS_IN_FLIGHT = 8;
const MESSAGE_HEADER_BYTES = 4096; // The most that a message holds besides its payload.
const DOWNLOAD_URL_MILLISECONDS = 60_000; // How long the browser has to start saving a file.
const LOST_CONNECTION = "the connection was lost.";

function formatMebibytes(bytes) {
  return `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 })} MiB`;
}

/** The sender of the user's files and clipboard, and the receiver of the editor's. */
class Transfers {
  #send;
  #notice;
  #limits = null; // The editor's greeting, while it is connected.
  #uploading = Promise.resolve(); // Files go one after another.
  #partsInFlight = 0;
  #onRoom = () => {}; // It resumes an upload that waits for an acknowledgement.
  #downloadParts = [];

  constructor(send, notice) {
    this.#send = send;
    this.#notice = notice;
    // Safari reports no choice from a picker that is not in the page.
    this.picker = document.createElement("input");
    Object.assign(this.picker, { type: "file", multiple: true });
    this.picker.style.display = "none";
    this.picker.addEventListener("change", () => {
      this.upload(this.picker.files);
      this.picker.value = ""; // Otherwise the same file could not be chosen again.
    });
  }

  /** Begin a connection, under the limits in the editor's greeting. */
  start(limits) {
    this.#limits = limits;
  }

  stop() {
    this.#limits = null;
    this.#partsInFlight = 0;
    this.#downloadParts = [];
    this.#notice.hide("progress");
    this.#onRoom();
  }

  /** Upload files in turn, and say so if one fails. */
  upload(files) {
    this.#notice.hide("message");
    for (const file of files) {
      const refuse = (error) => {
        this.#notice.hide("progress");
        this.#notice.showMessage(`${file.name} was not uploaded: ${error.message}`);
      };
      this.#uploading = this.#uploading.then(() => this.#uploadOne(file)).catch(refuse);
    }
  }

  /** Show the browser's file picker, and upload what is chosen. */
  pickFiles(extensions) {
    const { picker } = this;
    // A phone greys out every file whose extension it does not know.
    picker.accept = navigator.maxTouchPoints ? "" : extensions.join(",");
    try {
      picker.showPicker();
    } catch {
      this.#notice.showMessage("Choose a file to upload.", { "Choose...": () => picker.click() });
    }
  }

  uploadPartReceived() {
    this.#partsInFlight -= 1;
    this.#onRoom();
  }

  /** Keep part of a download, and give the browser the whole file after the last. */
  addDownloadPart({ name, size, offset }, payload) {
    if (!offset) this.#downloadParts = [];
    this.#downloadParts.push(payload);
    const received = offset + payload.length;
    this.#notice.showProgress(`Downloading ${name}`, received, size);
    if (received === size) {
      const file = new Blob(this.#downloadParts, { type: "application/octet-stream" });
      this.#downloadParts = [];
      const link = document.createElement("a");
      Object.assign(link, { href: URL.createObjectURL(file), download: name });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_URL_MILLISECONDS);
    }
    this.#send({ type: "DownloadPartReceived" });
  }

  /** Handle the browser's paste event, which brings text or files. */
  paste({ clipboardData }) {
    const text = clipboardData.getData("text/plain");
    if (!text && clipboardData.files.length) this.upload(clipboardData.files);
    else this.#sendClipboard(text, true);
  }

  async readClipboard() {
    const read = async () => this.#sendClipboard(await navigator.clipboard.readText(), false);
    const advise = () => {
      const key = IS_APPLE ? "Cmd+V" : "Ctrl+V";
      const text = `The browser keeps the clipboard from this page. Press ${key} to paste.`;
      this.#notice.showMessage(text);
    };
    await read().catch(() => {
      this.#notice.showMessage("Paste from the clipboard?", { Paste: () => read().catch(advise) });
    });
  }

  async writeClipboard(text) {
    const write = () => navigator.clipboard.writeText(text);
    try {
      await write();
    } catch {
      const copy = () => copyBySelecting(text);
      this.#notice.showMessage("The browser needs a click before it will copy.", { Copy: copy });
    }
  }

  #sendClipboard(text, isPasted) {
    if (!this.#limits) return;
    const payload = new TextEncoder().encode(text);
    if (payload.length + MESSAGE_HEADER_BYTES > this.#limits.maxMessageBytes) {
      const limit = formatMebibytes(this.#limits.maxMessageBytes);
      this.#notice.showMessage(`The clipboard holds over ${limit}. Upload the pattern as a file.`);
    } else {
      this.#send({ type: "ClipboardText", isPasted }, payload);
    }
  }

  async #uploadOne(file) {
    const limits = this.#limits;
    const { name, size } = file;
    if (!limits) throw new Error(LOST_CONNECTION);
    if (size > limits.maxUploadBytes) {
      const limit = formatMebibytes(limits.maxUploadBytes);
      throw new Error(`it has ${formatMebibytes(size)}, and the limit is ${limit}.`);
    }
    let offset = 0;
    do {
      const part = await file.slice(offset, offset + limits.uploadPartBytes).arrayBuffer();
      await this.#whenInFlightAtMost(MAX_UPLOAD_PARTS_IN_FLIGHT - 1, limits);
      this.#partsInFlight += 1;
      this.#send({ type: "UploadPart", name, size, offset }, new Uint8Array(part));
      offset += part.byteLength;
      this.#notice.showProgress(`Uploading ${name}`, offset, size);
    } while (offset < size);
    await this.#whenInFlightAtMost(0, limits);
  }

  /** Wait until few parts are unacknowledged. Throw if the connection of these `limits` ends. */
  async #whenInFlightAtMost(count, limits) {
    while (this.#partsInFlight > count) await new Promise((resolve) => (this.#onRoom = resolve));
    if (limits !== this.#limits) throw new Error(LOST_CONNECTION);
  }
}

/** Copy text during a click. This works even where the page is not allowed the Clipboard API. */
function copyBySelecting(text) {
  const area = document.createElement("textarea");
  area.value = text;
  area.style.cssText = "position: fixed; opacity: 0";
  document.body.append(area);
  area.select();
  document.execCommand("copy");
  area.remove();
}
