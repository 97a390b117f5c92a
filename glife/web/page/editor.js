// The editor in an HTML element: its frames, its input and its files, over any channel.

const CSS_CURSORS = { arrow: "default", text: "text", crosshair: "crosshair", move: "move" };

/**
 * Show the editor in `element`, which must have a size of its own. `sendBytes` sends a message.
 *
 * An `embedded` editor is part of a larger page: it leaves that page's title alone, and takes the
 * wheel only while it has the focus. The caller passes each of the editor's messages to `receive`,
 * and calls `connected` and `disconnected` as its channel comes and goes.
 */
export function mount(element, sendBytes, { embedded = false } = {}) {
  const listeners = new AbortController();
  const { signal } = listeners;
  let isGreeted = false;
  const send = (message, payload) => isGreeted && sendBytes(encode(message, payload));

  const container = document.createElement("div");
  container.style.cssText = `position: relative; width: 100%; height: 100%; overflow: hidden;
    background: #0b0e14; user-select: none; -webkit-user-select: none; -webkit-touch-callout: none`;
  const canvas = new FrameCanvas(container, send, signal);
  const keyboard = new KeyboardInput(send, signal);
  const notice = new Notice(() => keyboard.focus());
  const transfers = new Transfers(send, notice);
  container.append(canvas.element, keyboard.element, transfers.picker, notice.element);
  element.append(container);

  listenToMouse(canvas, send, signal);
  listenToWheel(canvas, send, () => !embedded || keyboard.hasFocus, signal);
  new TouchGestures(canvas, send, signal);
  const takeOver = (target, type, handle) => {
    const listener = (event) => {
      event.preventDefault();
      event.stopPropagation();
      handle?.(event);
    };
    target.addEventListener(type, listener, { signal });
  };
  takeOver(canvas.element, "mousedown", () => keyboard.focus());
  // An iPhone shows its keyboard only if the focus comes during a touch.
  takeOver(canvas.element, "touchend", () => keyboard.refocus());
  takeOver(container, "contextmenu");
  takeOver(container, "dragover");
  takeOver(container, "drop", (event) => transfers.upload(event.dataTransfer.files));
  takeOver(keyboard.element, "paste", (event) => {
    notice.hide("message");
    transfers.paste(event);
  });

  const isFullScreen = () => container.matches(":fullscreen");
  const reportLeftFullScreen = () => send({ type: "LeftFullScreen" });
  const onFullScreenChange = () => isFullScreen() || reportLeftFullScreen();
  container.addEventListener("fullscreenchange", onFullScreenChange, { signal });
  let wantsFullScreen = false;

  function showWindowState({ title, cursor, fullScreen, wantsText }) {
    if (!embedded) document.title = title;
    canvas.element.style.cursor = CSS_CURSORS[cursor];
    keyboard.setWantsText(wantsText);
    if (fullScreen === wantsFullScreen) return;
    wantsFullScreen = fullScreen;
    if (fullScreen) container.requestFullscreen?.().catch(reportLeftFullScreen);
    else if (isFullScreen()) document.exitFullscreen();
  }

  function stop() {
    isGreeted = false;
    canvas.stop();
    transfers.stop();
  }

  const handlers = {
    Greeting(limits) {
      stop();
      isGreeted = true;
      notice.hide("status");
      canvas.element.style.opacity = 1;
      canvas.start(limits);
      transfers.start(limits);
      if (!embedded) keyboard.focus();
    },
    Frame: (frame, payload) => canvas.show(frame, payload),
    WindowState: showWindowState,
    SetClipboard: (_, payload) => transfers.writeClipboard(new TextDecoder().decode(payload)),
    GetClipboard: () => transfers.readClipboard(),
    PickFile: ({ extensions }) => transfers.pickFiles(extensions),
    UploadPartReceived: () => transfers.uploadPartReceived(),
    DownloadPart: (part, payload) => transfers.addDownloadPart(part, payload),
  };

  return {
    /** Handle a message from the editor. Return it if it is not one of the editor's own. */
    receive(data) {
      const [message, payload] = decode(data);
      if (!(message.type in handlers)) return message;
      if (isGreeted || message.type === "Greeting") handlers[message.type](message, payload);
    },
    connected() {
      stop();
      notice.showStatus("Starting the editor...");
    },
    /** Dim the last frame, and say why. `actions` has a function for each button's label. */
    disconnected(text, actions) {
      stop();
      canvas.element.style.opacity = 0.4;
      notice.showStatus(text, actions);
    },
    destroy() {
      stop();
      listeners.abort();
      container.remove();
    },
  };
}
