// The page's own messages, for what the editor cannot draw: a lost connection, or a browser's refusal.

const NOTICE_STYLE = `position: absolute; left: 50%; top: 84px; transform: translateX(-50%);
  width: max-content; max-width: 84%; padding: 12px 16px; gap: 8px 12px; align-items: center;
  flex-wrap: wrap; border: 1px solid #3a4254; border-radius: 8px; background: #1b2029;
  color: #e6e9ef; font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; display: none`;
const NOTICE_BUTTON_STYLE = `padding: 7px 14px; border: 0; border-radius: 5px; background: #333c4d;
  color: inherit; font: inherit; cursor: pointer`;

/** Return the reason for which glife has ended a connection, as a sentence. */
function asSentence(reason) {
  return `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`;
}

/**
 * A box over the canvas with a sentence and some buttons. `onDismissed` follows any button.
 *
 * It shows the connection's status, or else a transfer's progress, or else a message. One that is
 * covered by another shows again afterwards.
 */
class Notice {
  #onDismissed;
  #contents = { status: null, progress: null, message: null }; // The children of the box for each.

  constructor(onDismissed) {
    this.#onDismissed = onDismissed;
    this.element = document.createElement("div");
    this.element.style.cssText = NOTICE_STYLE;
    this.element.setAttribute("role", "status");
  }

  /** Show text until it is closed. `actions` has a function for each further button's label. */
  showMessage(text, actions = {}) {
    this.#show("message", text, { ...actions, Close: () => {} });
  }

  /** Show the state of the connection, with only the buttons of `actions`. */
  showStatus(text, actions = {}) {
    this.#show("status", text, actions);
  }

  /** Show how far a transfer has come, and nothing once it is done. */
  showProgress(text, done, total) {
    if (done < total) this.#show("progress", `${text}: ${Math.floor((100 * done) / total)}%`, {});
    else this.hide("progress");
  }

  /** Remove the "status", the "progress" or the "message". */
  hide(kind) {
    this.#contents[kind] = null;
    this.#update();
  }

  #show(kind, text, actions) {
    const buttons = Object.entries(actions).map(([label, act]) => {
      const button = document.createElement("button");
      button.style.cssText = NOTICE_BUTTON_STYLE;
      button.textContent = label;
      button.addEventListener("click", () => {
        this.hide(kind);
        act();
        this.#onDismissed();
      });
      return button;
    });
    this.#contents[kind] = [text, ...buttons];
    this.#update();
  }

  #update() {
    const children = Object.values(this.#contents).find(Boolean);
    this.element.replaceChildren(...(children ?? [])); // A string becomes text, and never HTML.
    this.element.style.display = children ? "flex" : "none";
  }
}
