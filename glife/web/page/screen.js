// The canvas that shows the editor's frames, at one frame pixel for each pixel of the display.

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const MIN_SCALE = 0.5;
const MAX_SCALE = 4;
const JPEG_FIRST_BYTE = 0xff;

/** A canvas that fills `container`, asks for frames of that size, and draws their patches. */
class FrameCanvas {
  #container;
  #context;
  #send;
  #limits = null; // The editor's greeting, while it is connected.
  #sentSize = "";
  #drawing = Promise.resolve(); // Frames are decoded at the same time, but drawn in order.

  constructor(container, send, signal) {
    this.#container = container;
    this.#send = send;
    this.element = document.createElement("canvas");
    this.element.width = 0; // Until the first frame, it would be a black box.
    this.element.style.cssText = "position: absolute; left: 0; top: 0; touch-action: none";
    this.#context = this.element.getContext("2d", { alpha: false });
    this.pixelsPerCssPixel = 1;
    const observer = new ResizeObserver(() => this.#reportSize());
    observer.observe(container);
    signal.addEventListener("abort", () => observer.disconnect());
    this.#watchPixelRatio(signal);
  }

  /** Begin a connection, under the limits in the editor's greeting. */
  start(limits) {
    this.#limits = limits;
    this.#sentSize = "";
    this.#reportSize();
  }

  stop() {
    this.#limits = null;
  }

  /** Return the position in the frame of a mouse or pointer event. */
  positionOf(event) {
    const box = this.element.getBoundingClientRect();
    const offsets = [event.clientX - box.left, event.clientY - box.top];
    return offsets.map((offset) => offset * this.pixelsPerCssPixel);
  }

  /** Draw a frame's patches, and then ask for more. */
  show(frame, payload) {
    const limits = this.#limits;
    let offset = 0;
    const decoding = frame.patches.map((patch) => {
      const file = new Blob([payload.subarray(offset, offset + patch.length)]);
      // Refusing any conversion keeps a PNG exact, but costs Chrome a copy, which a JPEG is spared.
      const colorSpaceConversion = payload[offset] === JPEG_FIRST_BYTE ? "default" : "none";
      offset += patch.length;
      return createImageBitmap(file, { colorSpaceConversion });
    });
    const draw = async () => {
      const pictures = await Promise.all(decoding);
      await whenVisible(); // A hidden tab is sent nothing more.
      if (limits === this.#limits) {
        this.#draw(frame, pictures, limits.tileSide);
        this.#send({ type: "FrameShown" });
      }
      pictures.forEach((picture) => picture.close());
    };
    this.#drawing = this.#drawing.then(draw).catch(reportError);
  }

  #draw(frame, pictures, side) {
    const canvas = this.element;
    if (canvas.width !== frame.width || canvas.height !== frame.height) {
      canvas.width = frame.width;
      canvas.height = frame.height;
    }
    canvas.style.width = `${frame.width / this.pixelsPerCssPixel}px`;
    canvas.style.height = `${frame.height / this.pixelsPerCssPixel}px`;
    // Smoothing would blend in the tiles that lie beside each other only in the picture.
    this.#context.imageSmoothingEnabled = false;
    frame.patches.forEach((patch, index) => this.#drawPatch(patch, pictures[index], side));
    canvas.dataset.exact = frame.isExact;
    canvas.dispatchEvent(new Event("frame"));
  }

  /** Copy each run of tiles from the packed picture, in pieces that end where either's row does. */
  #drawPatch({ runs, columns, reduction }, picture, side) {
    const frameColumns = Math.ceil(this.element.width / side);
    const packedSide = side / reduction;
    let packed = 0;
    for (const [first, length] of runs) {
      for (let tile = first; tile < first + length; ) {
        const count = Math.min(
          first + length - tile,
          columns - (packed % columns),
          frameColumns - (tile % frameColumns),
        );
        const from = [packed % columns, Math.floor(packed / columns), count, 1];
        const to = [tile % frameColumns, Math.floor(tile / frameColumns), count, 1];
        this.#context.drawImage(
          picture,
          ...from.map((tiles) => tiles * packedSide),
          ...to.map((tiles) => tiles * side),
        );
        packed += count;
        tile += count;
      }
    }
  }

  /** Tell the editor the container's size, at a lower density if it would be past the limits. */
  #reportSize() {
    const { clientWidth, clientHeight } = this.#container;
    if (!this.#limits || !clientWidth || !clientHeight) return;
    const density = Math.min(
      devicePixelRatio,
      this.#limits.maxFrameSide / Math.max(clientWidth, clientHeight),
      Math.sqrt(this.#limits.maxFramePixels / (clientWidth * clientHeight)),
    );
    const size = {
      width: Math.max(Math.floor(clientWidth * density), 1),
      height: Math.max(Math.floor(clientHeight * density), 1),
      scale: clamp(density, MIN_SCALE, MAX_SCALE),
    };
    if (JSON.stringify(size) === this.#sentSize) return;
    this.#sentSize = JSON.stringify(size);
    this.pixelsPerCssPixel = density;
    this.#send({ type: "Resize", ...size, isApple: IS_APPLE });
  }

  /** Report the size again when the window moves to a screen of another density. */
  #watchPixelRatio(signal) {
    const onChange = () => {
      this.#reportSize();
      this.#watchPixelRatio(signal);
    };
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", onChange, { once: true, signal });
  }
}

async function whenVisible() {
  if (!document.hidden) return;
  await new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { once: true });
  });
}
