// The wire format, which glife/web/messages.py defines: a line of JSON, and then any payload.

const NEWLINE = 10;

/** Return a message and its payload as they are sent. */
function encode(message, payload = new Uint8Array()) {
  const header = new TextEncoder().encode(JSON.stringify(message) + "\n");
  const bytes = new Uint8Array(header.length + payload.length);
  bytes.set(header);
  bytes.set(payload, header.length);
  return bytes;
}

/** Return the message in an ArrayBuffer or a view of one, and its payload. */
function decode(data) {
  const bytes = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
  const end = bytes.indexOf(NEWLINE);
  const message = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return [message, bytes.subarray(end + 1)];
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
