"""What the two servers refuse, and that no page holds up anyone else. All is on the loopback."""

import contextlib
import http.client
import logging
import socket
import ssl
import sys
import urllib.parse

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import glife
from glife.sharing import browser_guests
from glife.ui.browser_backend import editor as browser_editor
from glife.web import messages
from tests.browser.driver import RawPage, running, wait_until

CLICK = messages.Move((200, 200)), messages.Button(0, True), messages.Button(0, False)


@pytest.fixture
def host(stack):
    return stack.enter_context(glife.host("block", engine="numpy"))


@pytest.fixture(params=["owner", "guest"])
def link(request):
    if request.param == "owner":
        return request.getfixturevalue("served").link
    return request.getfixturevalue("host").invitation.replace("ws", "http", 1)


@pytest.fixture
def new_raw(stack):
    return lambda link, **options: stack.enter_context(contextlib.closing(RawPage(link, **options)))


def fetch(link, path=None, method="GET", body=None, **headers):
    """Return the status, the headers and the body of the answer to one request."""
    url = urllib.parse.urlsplit(link)
    with contextlib.closing(http.client.HTTPConnection(url.hostname, url.port)) as web:
        web.request(method, url.path if path is None else path, body, headers)
        answer = web.getresponse()
        return answer.status, answer.headers, answer.read()


def test_without_the_secret_any_request_gets_an_empty_404(link):
    secret = link.rpartition("/")[2]
    paths = "/", "/index.html", f"/{secret[:-1]}", f"/{secret}0", f"/?{secret}", "/" + "x" * 20000
    answers = [fetch(link, path) for path in paths]
    answers += [fetch(link, "/", method) for method in ("HEAD", "OPTIONS", "DELETE")]
    answers += [fetch(link, "/", "POST", "a=1"), fetch(link, "/", Host="elsewhere.example")]
    answers += [fetch(link, "/", Referer=link, Cookie=secret, Upgrade="websocket")]
    for status, headers, body in answers:
        assert (status, set(headers), body) == (404, {"Connection", "Content-Length"}, b"")


def test_the_page_keeps_its_address_to_itself(link, caplog):
    with caplog.at_level(logging.DEBUG):
        status, headers, body = fetch(link, urllib.parse.urlsplit(link).path + "/?from=chat")
    secret = link.rpartition("/")[2]
    assert (status, headers["Referrer-Policy"]) == (200, "no-referrer")
    assert headers["Cache-Control"] == "no-store"
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert secret not in body.decode() + str(headers) + caplog.text


@pytest.mark.parametrize(
    ("name", "status"),
    [
        *[(name, 200) for name in ("localhost:9", "LOCALHOST", "[::1]:80", "192.0.2.7:4000")],
        *[(name, 403) for name in ("rebound.example", "127.0.0.1.example", "localhost.example")],
        *[(name, 403) for name in ("", "[", "localhost@rebound.example")],
    ],
)
def test_the_host_header_must_name_this_computer(host, name, status):
    assert fetch(host.invitation, Host=name)[0] == status


def test_only_the_pages_own_origin_opens_the_websocket(link):
    url = link.replace("http", "ws", 1)
    own = link.rpartition("/")[0]
    for origin in (None, "null", "http://elsewhere.example", "http://127.0.0.1:1", f"{own}0"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, proxy=None)
    assert fetch(link, Origin="http://elsewhere.example")[0] == 403
    assert fetch(link, Host="rebound.example", Origin="http://rebound.example")[0] == 403
    with connect(url, origin=own, proxy=None) as websocket:
        assert websocket.response.status_code == 101


def test_the_command_listens_on_loopback_and_with_a_public_name_speaks_only_tls(command):
    with running("view", "--browser") as (_, link):
        assert link.startswith("http://127.0.0.1:")
        with pytest.raises(ConnectionRefusedError):  # Another loopback address of this computer.
            socket.create_connection(("127.0.0.2", urllib.parse.urlsplit(link).port))
    with running("view", "--browser", "--address", "life.example") as (process, link):
        url = urllib.parse.urlsplit(link)
        assert (url.scheme, url.hostname) == ("https", "life.example")
        assert url.fragment in process.stderr.readline()
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            fetch(f"http://127.0.0.1:{url.port}{url.path}")
        context = ssl.create_default_context()
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        web = http.client.HTTPSConnection("127.0.0.1", url.port, context=context)
        with contextlib.closing(web):
            web.request("GET", url.path, headers={"Host": url.netloc})
            assert web.getresponse().status == 200
    assert "takes no --port" in command("view --port 4000", 2).err
    assert "takes no --window" in command("view --browser --window 800x600", 2).err


def upload(size, offset, data, name="a.rle"):
    return messages.encode(messages.UploadPart(name, size, offset), data)


def test_a_page_past_a_limit_is_dropped_and_the_editor_goes_on(served, new_raw, monkeypatch):
    monkeypatch.setattr(browser_editor, "_MAX_QUEUED_EVENTS", 500)
    violations = [
        ("malformed", [b"\xff"]),
        ("malformed", [b'{"type":"FileDrop","path":"/etc/passwd"}\n']),
        ("out of range", [b'{"type":"Resize","width":8000,"height":8000,"scale":1}\n']),
        ("out of range", [b'{"type":"Resize","width":9000,"height":1,"scale":1}\n']),
        ("out of range", [b'{"type":"Move","position":[1e300,0]}\n']),
        ("out of range", [b'{"type":"Key","name":"__class__"}\n']),
        ("out of range", [messages.Key("Real")]),  # It is an attribute of imgui's keys.
        ("over 1", [upload(2**30 + 1, 0, b"o")]),
        ("out of order", [upload(10, 0, b"oo"), upload(10, 5, b"oo")]),
        ("stated size", [upload(1, 0, b"oo")]),
        ("too many messages", [messages.FrameShown()] * 50_000),
        ("faster than", [messages.Text("l" * 256)] * 100),
    ]
    for reason, sent in violations:
        assert reason in new_raw(served.link).start().close_reason_after(*sent)
    too_large = bytes(messages.MAX_MESSAGE_BYTES + 1)
    assert "exceeds limit" in new_raw(served.link).start().close_reason_after(too_large)
    new_raw(served.link).start().send(*CLICK)
    wait_until(lambda: len(served.pattern) == 1)


def test_an_upload_may_come_faster_than_the_limit_on_messages(served, new_raw, monkeypatch):
    monkeypatch.setattr("glife.ui.browser_backend.viewer.MAX_MESSAGES_PER_SECOND", 1)
    page = new_raw(served.link).start()
    part = bytes(messages.UPLOAD_PART_BYTES)
    for number in range(100):
        page.send(upload(2**30, number * len(part), part))
        page.receive("UploadPartReceived")


def test_a_page_that_is_dropped_for_too_much_input_ends_its_stroke(served, new_raw, monkeypatch):
    monkeypatch.setattr(browser_editor, "_MAX_QUEUED_EVENTS", 100)
    page = new_raw(served.link).start()
    page.send(*CLICK[:2])
    served.wait_until(lambda editor: editor.tab.controller.gesture)
    # The editor makes no frame during this call, so the release is discarded with the rest.
    reason = served.read(lambda _: page.close_reason_after(CLICK[2], messages.Text("l" * 256)))
    assert "faster than" in reason
    served.wait_until(lambda editor: not editor.tab.controller.gesture)


@pytest.mark.parametrize("scale", [0.5, 4])  # A browser that is zoomed out to 50% gives the first.
@pytest.mark.parametrize("size", [(1, 1), (8192, 1), (3, 2000)])
def test_a_frame_of_any_allowed_shape_is_drawn(served, new_raw, size, scale):
    page = new_raw(served.link).start(size)
    page.send(*CLICK, messages.Wheel(3), messages.Pinch(5, 5, 2), messages.Resize(640, 480, scale))
    page.send(messages.FrameShown())
    while page.receive("Frame")[0]["width"] != 640:
        page.send(messages.FrameShown())


def test_an_upload_stays_in_its_folder_whatever_its_name(served, new_raw, scratch):
    page = new_raw(served.link).start()
    for number, name in enumerate((str(scratch / "a.rle"), "../../../a.rle", "..", ""), 1):
        rle = f"x = {number}, y = 1\n{number}o!".encode()
        page.send(upload(len(rle), 0, rle, name))
        wait_until(lambda number=number: len(served.pattern) == number)
    received = served.browser.uploads._folder
    assert len(list(received.glob("*/*"))) == 4
    assert not list(scratch.glob("*.rle"))


def test_a_silent_page_gets_few_frames_and_holds_up_nothing(served, new_raw):
    page = new_raw(served.link).start()
    rle = b"x = 3, y = 3\nb2o$2o$bo!"
    page.send(upload(len(rle), 0, rle))
    wait_until(lambda: len(served.pattern) == 5)
    page.send(messages.Text("++++"), messages.Key("Enter"))
    frames = served.frames
    served.wait_until(lambda editor: editor.tab.engine.generation > 100)
    wait_until(lambda: served.frames > frames + 30)
    served.read(lambda _: served.browser.ask_to_upload(()))
    sent_frames = 0
    while not (data := page.websocket.recv()).startswith(b'{"type":"PickFile"'):
        sent_frames += data.startswith(b'{"type":"Frame"')
    assert sent_frames < 8


def test_an_untouched_editor_draws_and_sends_nothing(served, new_raw):
    page = new_raw(served.link).start()
    page.send(messages.FrameShown())

    def is_quiet():
        frames = served.frames
        try:
            if page.websocket.recv(1.5).startswith(b'{"type":"Frame"'):
                page.send(messages.FrameShown())
        except TimeoutError:
            return served.frames == frames
        return False

    wait_until(is_quiet)


def test_a_download_that_was_cut_short_is_sent_again(served, new_raw, scratch):
    data = bytes(range(256)) * 1000
    (scratch / "film.gif").write_bytes(data)
    received = []
    first = new_raw(served.link).start()
    served.read(lambda _: served.browser.download(scratch / "film.gif", lambda: received.append(1)))
    (scratch / "film.gif").unlink()
    first.receive("DownloadPart")
    first.send(messages.DownloadPartReceived())
    first.close()
    second = new_raw(served.link)
    got = b""
    while len(got) < len(data):
        part, payload = second.receive("DownloadPart")
        assert (part["offset"], received) == (len(got), [])
        got += payload
        second.send(messages.DownloadPartReceived())
    assert got == data
    wait_until(lambda: received == [1])


@pytest.mark.slow
def test_guests_are_limited_and_a_bad_or_silent_one_harms_nobody(host, new_raw, monkeypatch):
    monkeypatch.setattr(browser_guests, "MAX_BROWSER_GUESTS", 1)
    link = host.invitation.replace("ws", "http", 1)
    assert "no name" in new_raw(link).close_reason_after(messages.FrameShown())
    silent = new_raw(link)
    silent.send(messages.Join("\x1b[2J\u202eAnn\n" + "n" * 100))
    token = silent.receive("Admitted")[0]["token"]
    silent.start()
    assert host.people[1] == "[2JAnn " + "n" * 33
    assert "1 guests in browsers already" in new_raw(link).close_reason_after(messages.Join("Bo"))

    with glife.join(host.invitation, engine="numpy") as other:
        other.step(100)
    assert "over 16" in silent.close_reason_after(upload(2**24 + 1, 0, b"o"))
    again = new_raw(link)
    again.send(messages.Join("Other", token))
    assert "too large" in again.start().close_reason_after(bytes(messages.MAX_MESSAGE_BYTES + 1))
    assert (host.generation, len(host.people)) == (100, 2)

    # A guest whose page stays away is let go, which frees its place.
    monkeypatch.setattr(browser_guests, "_EXPIRY_SECONDS", 0.1)
    last = new_raw(link)
    last.send(messages.Join("", token))
    last.start().close()
    wait_until(lambda: len(host.people) == 1)


@pytest.mark.slow
def test_a_guest_whose_editor_crashes_is_told_and_ends_cleanly(host, new_raw, monkeypatch, capfd):
    crashing = (
        "from glife.ui.browser_backend import guest, editor;"
        "editor.BrowserEditor.present = lambda self: self._shown_to and 1 / 0;"
        "guest.main()"
    )
    monkeypatch.setattr(browser_guests, "_GUEST_COMMAND", (sys.executable, "-c", crashing))
    page = new_raw(host.invitation.replace("ws", "http", 1))
    page.send(messages.Join("Ann"))
    page.receive("Greeting")
    assert "has stopped" in page.close_reason_after(messages.Resize(640, 480, 1.0))
    host.close()
    errors = capfd.readouterr().err
    assert "ZeroDivisionError" in errors
    assert "Fatal Python error" not in errors


@pytest.mark.slow
def test_a_killed_host_leaves_no_process_or_folder_of_a_guests(new_raw, scratch, own_home):
    arguments = "host", "--headless", "block", "--engine", "numpy"
    with running(*arguments, TMPDIR=str(scratch)) as (process, invitation):
        page = new_raw(invitation.replace("ws", "http", 1))
        page.send(messages.Join("Ann"))
        page.start()
        assert list(scratch.iterdir())
        process.kill()
        errors = process.stderr.read()  # The guest's process has the same pipe, until it exits.
    assert not list(scratch.iterdir())
    assert invitation.rpartition("/")[2] not in errors
