// The page that fills a browser's tab: a guest's name, and the WebSocket with its reconnections.

const FINAL_CLOSE_CODE = 4000; // After this, the page reconnects only if its user asks.
const MIN_RETRY_MILLISECONDS = 100;
const MAX_RETRY_MILLISECONDS = 3000;
const RETRIES_BEFORE_ADVICE = 6;
const LAST_GUEST_KEY = "glife guest";

const isGuest = document.body.dataset.role === "guest";
let guest = isGuest ? loadGuest() : null; // A guest's name, and its token once it has one.
let socket = null;
let retries = 0;
const main = document.querySelector("main");
const editor = mount(main, (bytes) => socket.send(bytes));

// An iPhone's keyboard covers the page instead of shrinking it.
visualViewport.addEventListener("resize", () => {
  main.style.height = `${visualViewport.height * visualViewport.scale}px`;
});

/** Return what `saveGuest` saved in this tab before a reload, or null. */
function loadGuest() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname));
  } catch {
    return history.state;
  }
}

/** Return what `saveGuest` last saved in any tab, even one that has been closed. */
function loadLastGuest() {
  try {
    return JSON.parse(localStorage.getItem(LAST_GUEST_KEY)) ?? {};
  } catch {
    return {};
  }
}

function saveGuest(nameAndToken) {
  guest = nameAndToken;
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(guest));
    localStorage.setItem(LAST_GUEST_KEY, JSON.stringify(guest));
  } catch {
    history.replaceState(guest, ""); // A browser that blocks cookies refuses storage too.
  }
}

/** Return the page's path, with a guest's token in place of the secret. */
function pathWith(token) {
  return location.pathname.replace(/[^/]+\/?$/, token);
}

function connect() {
  // While the page was away, either the invitation may have changed or the token have expired.
  const path = guest?.token && retries % 2 ? pathWith(guest.token) : location.pathname;
  socket = new WebSocket(location.origin.replace("http", "ws") + path);
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => {
    retries = 0;
    editor.connected();
    if (isGuest) socket.send(encode({ type: "Join", ...guest }));
  });
  socket.addEventListener("message", (event) => {
    const admitted = editor.receive(event.data);
    if (admitted) keepToken(admitted);
  });
  socket.addEventListener("close", onClosed);
}

function keepToken({ token, replacesAddress }) {
  if (replacesAddress) history.replaceState(null, "", pathWith(token));
  saveGuest({ name: guest.name, token });
}

function onClosed({ code, reason }) {
  if (code === FINAL_CLOSE_CODE) {
    editor.disconnected(asSentence(reason), { [isGuest ? "Join Again" : "Reconnect"]: connect });
    return;
  }
  const advice = retries < RETRIES_BEFORE_ADVICE ? "" : " If glife has stopped, get a new address.";
  editor.disconnected(`The connection is lost. Trying again...${advice}`);
  setTimeout(connect, Math.min(MIN_RETRY_MILLISECONDS * 2 ** retries, MAX_RETRY_MILLISECONDS));
  retries += 1;
}

function askForName() {
  const form = document.querySelector("form");
  const last = loadLastGuest();
  form.hidden = false;
  form.elements.name.value = last.name ?? "";
  form.elements.name.focus();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    form.hidden = true;
    const name = form.elements.name.value;
    saveGuest(name === last.name ? { ...last, isNewTab: true } : { name });
    connect();
  });
}

if (isGuest && !guest) askForName();
else connect();
