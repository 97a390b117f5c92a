// The mouse, the pen, the wheel and fingers.

const LEFT = 0;
const RIGHT = 1;
const BUTTON_BITS = [1, 2, 4]; // In an event's `buttons`: the left, right and middle ones.
const WHEEL_UNITS_PER_NOTCH = [100, 3, 1]; // By `deltaMode`: pixels, lines and pages.
const MAX_NOTCHES = 100;
const MAX_PINCH_FACTOR = 16;
const TAP_RADIUS = 8; // CSS pixels that a finger may move in a tap or a long press.
const LONG_PRESS_MILLISECONDS = 500;

/** Send what the mouse and the pen do on the canvas. */
function listenToMouse(canvas, send, signal) {
  let heldBits = 0;
  const update = (event) => {
    if (event.pointerType === "touch") return;
    if (event.type === "pointerdown") canvas.element.setPointerCapture(event.pointerId);
    if (event.type !== "pointercancel") send({ type: "Move", position: canvas.positionOf(event) });
    // A second button comes with no event of its own. A drag from outside presses none.
    const isOwnDrag = event.type === "pointerdown" || heldBits;
    const bits = isOwnDrag ? event.buttons : 0;
    BUTTON_BITS.forEach((bit, button) => {
      if ((bits ^ heldBits) & bit) {
        send({ type: "Button", button, down: Boolean(bits & bit), shift: event.shiftKey });
      }
    });
    heldBits = bits;
  };
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
    canvas.element.addEventListener(type, update, { signal });
  }
  const leave = (event) => {
    if (event.pointerType !== "touch") send({ type: "Move", position: null });
  };
  canvas.element.addEventListener("pointerleave", leave, { signal });
}

/** Send the wheel's turns while `isWanted` returns true, and otherwise let the page scroll. */
function listenToWheel(canvas, send, isWanted, signal) {
  const turn = (event) => {
    if (!isWanted()) return;
    event.preventDefault();
    const notches = -event.deltaY / WHEEL_UNITS_PER_NOTCH[event.deltaMode];
    send({ type: "Move", position: canvas.positionOf(event) });
    // A trackpad's pinch comes as Ctrl with small turns of the wheel.
    if (event.ctrlKey && Math.abs(notches) < 0.5) {
      send({ type: "Pinch", dx: 0, dy: 0, factor: Math.exp(notches) });
    } else {
      send({ type: "Wheel", notches: clamp(notches, -MAX_NOTCHES, MAX_NOTCHES) });
    }
  };
  canvas.element.addEventListener("wheel", turn, { passive: false, signal });
}

/**
 * The recogniser of touch gestures. One finger is the left button, a long press is the right one,
 * and two fingers pan and zoom. A finger presses nothing until it moves or lifts, so that the first
 * finger of a pinch does not draw.
 */
class TouchGestures {
  #canvas;
  #send;
  #fingers = new Map(); // The position of each, by its pointer id.
  #state = "none"; // Or "undecided", "dragging", "pinching", or "ended" until every finger is up.
  #longPressTimer;

  constructor(canvas, send, signal) {
    this.#canvas = canvas;
    this.#send = send;
    const handlers = {
      pointerdown: (event) => this.#down(event),
      pointermove: (event) => this.#move(event),
      pointerup: (event) => this.#up(event),
      pointercancel: (event) => this.#up(event),
    };
    for (const [type, handle] of Object.entries(handlers)) {
      const handleTouch = (event) => event.pointerType === "touch" && handle(event);
      canvas.element.addEventListener(type, handleTouch, { signal });
    }
  }

  #down(event) {
    const position = this.#canvas.positionOf(event);
    if (event.isPrimary) this.#fingers.clear(); // No other is down, even if its lifting was missed.
    this.#fingers.set(event.pointerId, position);
    if (this.#fingers.size > 1) {
      this.#enter("pinching");
      return;
    }
    this.#enter("undecided");
    this.#send({ type: "Move", position });
    this.#longPressTimer = setTimeout(() => {
      this.#click(RIGHT);
      this.#enter("ended");
    }, LONG_PRESS_MILLISECONDS);
  }

  #move(event) {
    const previous = this.#fingers.get(event.pointerId);
    if (!previous) return;
    const position = this.#canvas.positionOf(event);
    if (this.#state === "undecided") {
      const dx = position[0] - previous[0];
      const dy = position[1] - previous[1];
      if (Math.hypot(dx, dy) < TAP_RADIUS * this.#canvas.pixelsPerCssPixel) return;
      this.#enter("dragging");
      this.#send({ type: "Button", button: LEFT, down: true, isSwipe: Math.abs(dy) > Math.abs(dx) });
    }
    const before = this.#state === "pinching" && this.#pinch();
    this.#fingers.set(event.pointerId, position);
    if (this.#state === "dragging") this.#send({ type: "Move", position });
    if (before) this.#sendPinch(before, this.#pinch());
  }

  #up(event) {
    if (!this.#fingers.delete(event.pointerId)) return;
    if (this.#state === "undecided" && event.type === "pointerup") this.#click(LEFT);
    if (this.#fingers.size < 2) this.#enter("ended");
    if (!this.#fingers.size) this.#send({ type: "Move", position: null });
  }

  /** Change the state, first ending any drag and any wait for a long press. */
  #enter(state) {
    clearTimeout(this.#longPressTimer);
    if (this.#state === "dragging") this.#send({ type: "Button", button: LEFT, down: false });
    this.#state = state;
  }

  #click(button) {
    this.#send({ type: "Button", button, down: true });
    this.#send({ type: "Button", button, down: false });
  }

  /** Return the midpoint of the first two fingers, and the distance between them. */
  #pinch() {
    const [[x0, y0], [x1, y1]] = this.#fingers.values();
    return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, span: Math.max(Math.hypot(x1 - x0, y1 - y0), 1) };
  }

  #sendPinch(before, after) {
    const factor = clamp(after.span / before.span, 1 / MAX_PINCH_FACTOR, MAX_PINCH_FACTOR);
    this.#send({ type: "Move", position: [after.x, after.y] });
    this.#send({ type: "Pinch", dx: after.x - before.x, dy: after.y - before.y, factor });
  }
}
