"""Neither an invitation's secret nor a host's key reaches anyone else. All is on the loopback."""

import contextlib
import io
import ssl
import stat
import sys
import tempfile
from pathlib import Path

import pytest

import glife
from glife import InputError, ResourceError
from glife.cli import join as join_command
from glife.editor.commands import sharing
from glife.sharing import certificates, client
from glife.sharing.invitations import parse_invitation
from glife.sharing.listening import ListenConfig
from glife.sharing.server import Server
from tests.editor.driver import EditorDriver
from tests.sharing.network import Relay, wait_until


@pytest.fixture
def as_if_on_a_network(monkeypatch):
    monkeypatch.setattr("glife.sharing.listening.is_loopback", lambda _: False)


@pytest.fixture
def requests(monkeypatch):
    """The path of each request that any host receives."""
    paths = []
    check_handshake = Server._check_handshake

    def record_path(server, connection, request):
        paths.append(request.path)
        return check_handshake(server, connection, request)

    monkeypatch.setattr(Server, "_check_handshake", record_path)
    return paths


@pytest.mark.parametrize(
    ("listen", "address", "encrypted"),
    [
        ("127.0.0.1", None, False),
        ("[::1]", "localhost", False),
        ("0.0.0.0", None, True),
        ("0.0.0.0", "localhost", True),
        ("::", None, True),
        ("0", None, True),
        ("192.0.2.7", None, True),
        ("life.example", None, True),
        ("127.0.0.1", "life.example", True),
    ],
)
def test_only_a_host_on_the_loopback_address_goes_without_tls(
    listen, address, encrypted, monkeypatch
):
    monkeypatch.setattr("glife.sharing.invitations._own_address", lambda: "192.0.2.7")
    config = ListenConfig(listen, address=address)
    invitation = config.make_invitation(4000, config.prepare_tls())
    expected = ("wss", 64) if encrypted else ("ws", 0)
    assert (invitation.scheme, len(invitation.fingerprint)) == expected
    assert parse_invitation(f"<{invitation}>.") == invitation


def test_a_guest_joins_by_the_fingerprint_and_comes_back_by_it(stack, as_if_on_a_network):
    host = stack.enter_context(glife.host("glider", engine="numpy"))
    relay = stack.enter_context(contextlib.closing(Relay(host.invitation)))
    guest = stack.enter_context(glife.join(relay.invitation, engine="numpy"))
    relay.cut()
    guest.step(4)
    assert (host.invitation[:6], host.generation) == ("wss://", 4)
    host.remove("Guest")
    with glife.join(host.invitation, engine="numpy") as newcomer:
        assert newcomer.pattern() == host.pattern()


def test_a_host_with_another_certificate_never_gets_the_secret(stack, as_if_on_a_network, requests):
    meant, other = (
        parse_invitation(stack.enter_context(glife.host(engine="numpy")).invitation)
        for _ in range(2)
    )
    with pytest.raises(ResourceError, match="not the one in the invitation"):
        glife.join(str(meant).replace(meant.address_and_port, other.address_and_port))
    with pytest.raises(ResourceError, match="copy the whole invitation"):
        glife.join(meant.url)
    with pytest.raises(InputError, match="cut short"):
        glife.join(str(meant)[:-1])
    assert requests == []


@pytest.mark.parametrize("place", ["192.0.2.7:4000", "life.example", "[2001:db8::1]:4000"])
def test_a_plain_invitation_to_another_computer_is_refused_unsent(place, monkeypatch):
    monkeypatch.setattr(
        client, "_ConnectWithoutRedirects", lambda *_, **__: pytest.fail("it tried to connect")
    )
    with pytest.raises(InputError, match="unencrypted") as refusal:
        glife.join(f"ws://{place}/00ff00ff")
    assert "00ff00ff" not in str(refusal.value)


def test_a_local_name_that_leads_elsewhere_gets_no_secret(host, requests, monkeypatch):
    monkeypatch.setattr(client, "is_loopback", lambda _: False)
    with pytest.raises(ResourceError, match="leads to another computer"):
        glife.join(host.invitation)
    assert requests == []


def test_a_key_is_on_disk_only_encrypted_private_and_for_a_moment(tmp_path, monkeypatch):
    seen = []
    load = ssl.SSLContext.load_cert_chain

    def record_file(context, file, **options):
        seen.append((stat.S_IMODE(Path(file).stat().st_mode), Path(file).read_text()))
        load(context, file, **options)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(ssl.SSLContext, "load_cert_chain", record_file)
    certificates.make_certificate()
    ((mode, text),) = seen
    assert (mode, text.count("PRIVATE KEY"), text.count("ENCRYPTED PRIVATE KEY")) == (0o600, 2, 2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("duel", [False, True], ids=["board", "duel"])
def test_editors_on_a_network_speak_tls(stack, tmp_path, as_if_on_a_network, duel):
    host, guest = (stack.enter_context(EditorDriver(tmp_path / name)) for name in ("host", "guest"))
    sharing.share(host.editor, ListenConfig(), "Ann", duel=duel)
    assert host.text.startswith("wss://")
    sharing.join(guest.editor, host.text, "Bo")
    wait_until(
        lambda: len(host.editor.participants.endpoint.people) == 2 and guest.editor.participants,
        host,
        guest,
    )


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_join_takes_the_invitation_from_standard_input(host, command, stream, monkeypatch):
    monkeypatch.setattr(sys, "stdin", stream(f"\n{host.invitation}\nleft unread"))
    monkeypatch.setattr(
        join_command, "open_editor", lambda *_, **__: wait_until(lambda: "Bo" in host.people)
    )
    said = command("join --name Bo")
    assert (said.out, said.err) == ("", "Paste the invitation: " if stream is Terminal else "")
    assert sys.stdin.read() == "left unread"


@pytest.mark.parametrize("stdin", [io.StringIO(" \n"), None], ids=["blank", "closed"])
def test_join_with_no_invitation_anywhere_says_how_to_give_one(command, stdin, monkeypatch):
    monkeypatch.setattr(sys, "stdin", stdin)
    assert "paste it, or pipe it in" in command("join", 2).err
