// Files and the clipboard. A browser allows some of this only during a click or a key, so when it
// refuses, the notice offers a button.

const UPLOAD_PART_BYTES = 2 ** 16;
const MAX_UPLOAD_PARTS_IN_FLIGHT = 8;
const MESSAGE_HEADER_BYTES = 4096; // The most that a message holds besides its payload.
const DOWNLOAD_URL_MILLISECONDS = 60_000; // How long the browser has to start saving a file.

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
  }

  /** Begin a connection, under the limits in the editor's greeting. */
  start(limits) {
    this.#limits = limits;
  }

  stop() {
    this.#limits = null;
    this.#partsInFlight = 0;
    this.#onRoom();
  }

  upload(files) {
    for (const file of files) {
      const refuse = (error) => this.#notice.show(`${file.name} was not uploaded: ${error.message}`);
      this.#uploading = this.#uploading.then(() => this.#uploadOne(file)).catch(refuse);
    }
  }

  /** Show the browser's file picker, and upload what is chosen. */
  pickFiles(extensions) {
    const picker = document.createElement("input");
    // A phone greys out every file whose extension it does not know.
    const accept = navigator.maxTouchPoints ? "" : extensions.join(",");
    Object.assign(picker, { type: "file", multiple: true, accept });
    picker.addEventListener("change", () => this.upload(picker.files));
    try {
      picker.showPicker();
    } catch {
      this.#notice.show("Choose a file to upload.", { "Choose...": () => picker.click() });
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
      this.#notice.show(`The browser keeps the clipboard from this page. Press ${key} to paste.`);
    };
    await read().catch(() => {
      this.#notice.show("Paste from the clipboard?", { Paste: () => read().catch(advise) });
    });
  }

  async writeClipboard(text) {
    const write = () => navigator.clipboard.writeText(text);
    try {
      await write();
    } catch {
      const copy = () => copyBySelecting(text);
      this.#notice.show("The browser needs a click before it will copy.", { Copy: copy });
    }
  }

  #sendClipboard(text, isPasted) {
    if (!this.#limits) return;
    const payload = new TextEncoder().encode(text);
    if (payload.length + MESSAGE_HEADER_BYTES > this.#limits.maxMessageBytes) {
      const limit = formatMebibytes(this.#limits.maxMessageBytes);
      this.#notice.show(`The clipboard holds over ${limit}. Upload the pattern as a file.`);
    } else {
      this.#send({ type: "ClipboardText", isPasted }, payload);
    }
  }

  async #uploadOne(file) {
    const limits = this.#limits;
    const { name, size } = file;
    if (limits && size > limits.maxUploadBytes) {
      const limit = formatMebibytes(limits.maxUploadBytes);
      throw new Error(`it has ${formatMebibytes(size)}, and the limit is ${limit}.`);
    }
    let offset = 0;
    do {
      const part = await file.slice(offset, offset + UPLOAD_PART_BYTES).arrayBuffer();
      while (this.#partsInFlight >= MAX_UPLOAD_PARTS_IN_FLIGHT) {
        await new Promise((resolve) => (this.#onRoom = resolve));
      }
      if (!limits || limits !== this.#limits) throw new Error("the connection was lost.");
      this.#partsInFlight += 1;
      this.#send({ type: "UploadPart", name, size, offset }, new Uint8Array(part));
      offset += part.byteLength;
      this.#notice.showProgress(`Uploading ${name}`, offset, size);
    } while (offset < size);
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
