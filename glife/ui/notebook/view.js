// One view of a widget, which joins the editor's `mount` to the notebook's comm. The editor's own
// module comes before this one. channel.py describes the messages.

const BROADCAST = null; // The `view` of a message that is for any view.

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Show a PNG over the editor until its first frame. It stays if there is no kernel. */
function showStillUntilFrame(root, png) {
  if (!png?.byteLength) return;
  const src = URL.createObjectURL(new Blob([png], { type: "image/png" }));
  const still = createElement("img", { src, alt: "The cells in a glife editor" });
  still.addEventListener("load", () => URL.revokeObjectURL(src));
  root.append(still);
  root.addEventListener("frame", () => still.remove(), { capture: true, once: true });
}

function render({ model, el }) {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let source; // The `view` of the messages that are being shown: `id`, BROADCAST or undefined.
  let nextNumber = 0; // That of the editor's next message.
  let sentCount = 0;
  let isAttaching = false; // Whether the editor has yet to answer an `attach`.
  let isDropped = false; // Whether the view has lost the editor, and waits for the user to ask.

  const root = createElement("div", { className: "glife-widget" });
  root.dataset.lmSuppressShortcuts = "true";
  const stage = createElement("div", { className: "glife-editor" });
  const busy = "The kernel is busy. The editor takes input again when it is free.";
  root.append(stage, createElement("div", { className: "glife-busy", textContent: busy }));
  showStillUntilFrame(root, model.get("_still"));
  el.append(root);

  const post = (kind) => model.send({ kind, view: id });
  const sendBytes = (bytes) => {
    if (source !== id) return;
    model.send({ kind: "data", view: id, number: sentCount }, undefined, [bytes.buffer]);
    sentCount += 1;
  };
  const editor = mount(stage, sendBytes, { embedded: true });

  function resize() {
    const maxWidth = model.get("_max_width");
    root.style.height = `${model.get("height")}px`;
    root.style.maxWidth = maxWidth ? `${maxWidth}px` : "";
  }

  function setSource(view) {
    source = view;
    nextNumber = 0;
    sentCount = 0;
    // Input would wait in the kernel's queue, and then act on cells that have changed.
    stage.inert = view === BROADCAST;
    root.classList.toggle("glife-broadcast", view === BROADCAST);
  }

  function attach() {
    isDropped = false;
    if (!isAttaching) post("attach");
    isAttaching = true;
  }

  /** Start afresh, since a message was lost with the connection to Jupyter. */
  function reattach() {
    setSource(undefined);
    attach();
  }

  function drop(text, buttonLabel) {
    setSource(undefined);
    isDropped = true;
    isAttaching = false;
    root.querySelector(":scope > img")?.remove();
    editor.disconnected(text, buttonLabel ? { [buttonLabel]: attach } : {});
  }

  /** React to the first message of a connection, which ends any connection before it. */
  function onConnection(view) {
    if (view === id) {
      isAttaching = false;
      isDropped = false;
      setSource(id);
    } else if (view === BROADCAST && !isDropped) {
      setSource(BROADCAST);
      attach(); // The kernel answers as soon as it can take input again.
    } else if (view !== BROADCAST && !isAttaching) {
      drop("This editor is now shown in another place.", "Show It Here");
    }
  }

  function onMessage({ kind, view, number, reason }, buffers) {
    if (kind === "dropped" && view === id) drop(asSentence(reason), "Connect Again");
    if (kind === "lost" && view === source) reattach();
    if (kind !== "data") return;
    if (number === 0) onConnection(view);
    if (view !== source) return;
    if (number === nextNumber) {
      nextNumber += 1;
      editor.receive(buffers[0]);
    } else {
      reattach(); // Each frame builds on the last.
    }
  }

  const listeners = {
    "msg:custom": onMessage,
    "change:height": resize,
    "change:_max_width": resize,
    comm_live_update: () => drop("The kernel has stopped. Run this cell to open the editor again."),
  };
  Object.entries(listeners).forEach(([event, listener]) => model.on(event, listener));
  resize();
  editor.connected();
  attach();

  return () => {
    Object.entries(listeners).forEach(([event, listener]) => model.off(event, listener));
    editor.destroy();
    post("detach");
  };
}

export default { render };
