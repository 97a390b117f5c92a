"""Chat reaches everyone once and in order, within its limits, and stays text."""

import subprocess
import sys
import time

import pytest

import glife
from glife import InputError, ResourceError
from glife.sharing import chat
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sharing.protocol import (
    MAX_CHAT_LENGTH,
    ChatLine,
    Say,
    SayAck,
    encode_message,
)
from glife.sharing.server import Server
from glife.system import token_bucket
from tests.sharing.network import TIMEOUT_SECONDS, Relay, connect_raw, next_message, wait_until


class StoppedClock:
    """A stand-in for the `time` module, which moves only when a test moves it."""

    def __init__(self):
        self.now = time.monotonic()

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    stopped = StoppedClock()
    monkeypatch.setattr(token_bucket, "time", stopped)
    return stopped


@pytest.fixture
def no_rate_limit(monkeypatch):
    monkeypatch.setattr(chat, "_LINES_PER_SECOND", 10**9)


def texts(endpoint):
    return [line.text for line in endpoint.chat.lines]


def test_the_host_a_guest_and_a_watcher_all_talk(stack, host, guest):
    watcher = stack.enter_context(glife.join(host.invitation, name="Guest", engine="numpy"))
    host.set_watcher("Guest 2")
    host.say("one")
    guest.say("two")
    assert guest.chat[-1] == ("Guest", "two")
    watcher.say("three")
    expected = [("Host", "one"), ("Guest", "two"), ("Guest 2", "three")]
    wait_until(lambda: host.chat == guest.chat == watcher.chat == expected)


def test_a_duel_has_chat(stack):
    server = Server(ListenConfig(), "Ann", duel=True)
    stack.callback(server.close)
    client = Client(str(server.invitation), "Bo")
    stack.callback(client.close)
    client.say("good luck").result(TIMEOUT_SECONDS)
    assert server.chat.lines == client.chat.lines == (ChatLine(1, 1, "Bo", "good luck"),)


def test_a_newcomer_gets_the_last_lines_but_not_as_news(no_rate_limit, stack, host):
    for number in range(60):
        host.say(str(number))
    client = Client(host.invitation)
    stack.callback(client.close)
    assert texts(client) == [str(number) for number in range(10, 60)]
    host.say("welcome")
    wait_until(lambda: texts(client)[-1] == "welcome")
    reader = chat.ChatReader(client.chat)
    assert [line.text for line in reader.take_new_lines()] == ["welcome"]
    assert not reader.take_new_lines()


def test_no_line_is_lost_or_doubled_when_the_connection_breaks(no_rate_limit, stack, host):
    relay = Relay(host.invitation, delay=0.002)
    stack.callback(relay.close)
    client = Client(relay.invitation, "Bo")
    stack.callback(client.close)
    for round_number in range(6):
        answers = [client.say(f"{round_number} {number}") for number in range(5)]
        time.sleep(0.001 * round_number)  # So that the cut falls at various points of the exchange.
        relay.cut()
        for number in range(chat.HISTORY_LINES + 10):
            host.say(f"meanwhile {round_number} {number}")
        for answer in answers:
            answer.result(TIMEOUT_SECONDS)
    wait_until(lambda: texts(client) == [text for _, text in host.chat])
    said = [f"{round_number} {number}" for round_number in range(6) for number in range(5)]
    assert [text for name, text in host.chat if name == "Bo"] == said


def test_a_line_that_is_sent_again_is_acknowledged_and_not_repeated(host):
    with connect_raw(host.invitation) as websocket:
        for _ in range(2):
            websocket.send(encode_message(Say(1, "once")))
            assert next_message(websocket, SayAck) == SayAck(1)
    assert host.chat == [("Rogue", "once")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x" * 201, "at most 200 characters"), (" \x1b\n", "blank"), (b"hello", "is text")],
    ids=["long", "blank", "bytes"],
)
def test_a_bad_line_is_refused(guest, text, cause):
    with pytest.raises(InputError, match=cause):
        guest.say(text)
    longest = "\N{GRINNING FACE}" * MAX_CHAT_LENGTH
    guest.say(longest)
    assert guest.chat == [("Guest", longest)]


def test_a_fast_typist_is_refused_and_can_soon_go_on(clock, guest):
    for number in range(10):
        guest.say(str(number))
    for _ in range(5):
        with pytest.raises(InputError, match="wait a moment"):
            guest.say("too soon")
    clock.now += 1.01
    guest.say("later")
    assert [text for _, text in guest.chat] == [*"0123456789", "later"]


def test_the_host_limits_a_guest_that_does_not_limit_itself(clock, host):
    with connect_raw(host.invitation) as websocket:
        for number in range(1, 31):
            websocket.send(encode_message(Say(number, "again")))
        refusals = [bool(next_message(websocket, SayAck).refusal) for _ in range(30)]
        assert refusals == [False] * 20 + [True] * 10
        assert "Rogue" in host.people
    assert len(host.chat) == 20


def test_controls_are_removed_by_the_host_and_again_by_a_guest(host):
    text = "a\x1b[2J\u202eb\r\nHost: ##%s\x00"
    with connect_raw(host.invitation) as websocket:
        websocket.send(encode_message(Say(1, text)))
        assert next_message(websocket, ChatLine).text == "a[2Jb Host: ##%s"
    log = chat.ChatLog()
    log.extend([ChatLine(1, 0, "A\u202e\nnn", text)])
    assert log.lines == (ChatLine(1, 0, "A nn", "a[2Jb Host: ##%s"),)


def test_a_name_cannot_pass_for_anothers_line_in_a_terminal():
    line = ChatLine(1, 2, 'Ann": I resign', "x")
    assert chat.format_line(line) == r'chat: "Ann\": I resign": x'


def test_chat_can_be_read_but_not_added_to_once_sharing_is_over(host, guest):
    host.say("goodbye")
    host.stop_sharing()
    wait_until(lambda: guest._endpoint.end_reason)
    for peer in host, guest:
        with pytest.raises(ResourceError, match="stopped sharing"):
            peer.say("anyone?")
        assert peer.chat == [("Host", "goodbye")]


def test_lines_that_wait_for_the_host_are_limited_and_fail_on_leaving(no_rate_limit, host):
    relay = Relay(host.invitation)
    client = Client(relay.invitation)
    relay.close()
    answers = [client.say("hello?") for _ in range(10)]
    with pytest.raises(ResourceError, match="still waiting"):
        client.say("hello?")
    client.close()
    assert all("you have left" in str(answer.exception(TIMEOUT_SECONDS)) for answer in answers)


@pytest.mark.slow
def test_a_headless_host_prints_the_chat(scratch):
    line = [sys.executable, "-m", "glife", "host", "--headless", "--engine", "numpy"]
    pipe = subprocess.PIPE
    with subprocess.Popen(line, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            with glife.join(process.stdout.readline(), name="Bo", engine="numpy") as guest:
                guest.say("hello\x1b[2J")
                printed = next(text for text in process.stderr if "hello" in text)
        finally:
            process.kill()
    assert printed == 'chat: "Bo": hello[2J\n'
