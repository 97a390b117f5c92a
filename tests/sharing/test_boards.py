"""Sharing from Python and the command line."""

import contextlib
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import trustme

import glife
from glife import InputError, Pattern, Rect, ResourceError
from glife.api import snapshot_of
from glife.core import Snapshot
from glife.core.combining import fingerprint
from glife.core.trees import as_state_tree, as_tree
from glife.sharing import Guest, client, connection, host_board, serialization
from glife.sharing.client import Client
from glife.sharing.invitations import parse_invitation
from glife.sharing.protocol import StepBy
from tests.sharing.network import Relay, port_of, wait_until
from tests.support import GLIDER, ROOT, blinker_field, blocks_of, evolved, noise

BLOCK = np.ones((2, 2), int)


def corrupt(peer, pattern):
    """Flip these cells in one peer's engine, without telling anyone."""
    peer._thread.call(lambda: peer._thread.replica.engine.flip(blocks_of(pattern)))


def test_a_shared_board_runs_as_a_universe_does(host, guest):
    guest.write(GLIDER, 20, -9)
    host.step(10)
    guest.step(5)
    host.write(BLOCK, -40, 7)
    guest.sync()
    expected = evolved(glife.load("acorn") | GLIDER.moved(20, -9), 15)
    expected |= Pattern.from_array(BLOCK, -40, 7)
    assert guest.pattern() == host.pattern() == expected
    assert (guest.generation, guest.population) == (15, expected.population)
    assert guest.read(Rect(-41, 7, 3, 2)).tolist() == [[0, 1, 1], [0, 1, 1]]
    assert guest.pattern().name == "Acorn"


def test_the_host_never_holds_a_small_message_back(host, guest):
    (session,) = host._endpoint.sessions
    end = session.connection.websocket.transport.get_extra_info("socket")
    assert end.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_running_board_needs_no_calls_and_a_late_guest_catches_up(host, guest):
    guest.run(256)
    wait_until(lambda: host.generation > 30)
    with glife.join(host.invitation, engine="hashlife") as late:
        assert late.people == ["Host", "Guest", "Guest 2"]
        late.pause()
        assert late.pattern() == evolved(glife.load("acorn"), host.generation)


def test_undo_reverts_ones_own_edit_and_spares_what_changed_since(host, guest):
    host.reset(Pattern.parse("2bo!"))
    guest.write([[1, 1, 0, 1]])
    host.write([[0]], 1, 0)
    host.write(BLOCK, 9, 0)
    guest.undo()
    assert host.read(Rect(0, 0, 11, 1)).tolist() == [[0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 1]]
    guest.redo()
    assert host.read(Rect(0, 0, 4, 1)).tolist() == [[1, 0, 0, 1]]
    host.write([[0, 0, 1, 0]])
    with pytest.raises(InputError, match="all changed since"):
        guest.undo()
    with pytest.raises(InputError, match="no edit to undo"):
        guest.undo()


@pytest.mark.parametrize("rule", ["B3/S23:T40,30", "345/2/4", "Spark"])
def test_the_rule_and_the_board_travel_with_the_cells(rule, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GLIFE_RULES", str(ROOT / "tests/states/rules"))
        soup = glife.load("soup:20x20", rule=rule, seed=3)
    with glife.host(soup, engine="numpy") as host, glife.join(host.invitation, engine="numpy") as b:
        b.write([[b.rule.states - 1, 1]], 3, 3)
        b.step(7)
        assert (b.rule, b.topology) == (soup.rule, soup.topology)
        assert b.population > 0
        assert np.array_equal(b.read_states(), host.read_states())


@pytest.mark.parametrize("rule", ["B3/S23", "Immigration"])
def test_a_huge_board_travels_as_a_tree_and_jumps_past_2_to_the_64(rule):
    giant = blinker_field(30)
    with (
        glife.host(giant, rule=rule, engine="hashlife") as host,
        glife.join(host.invitation, engine="hashlife") as guest,
    ):
        guest.write([[0] * 8] * 8)
        guest.step(2**70)
        assert (guest.generation, guest.population) == (2**70, giant.population - 3)
        assert guest.pattern() == host.pattern()
        with pytest.raises(InputError, match="at most 64"):
            guest.write(giant)
        host.write(giant)
        guest.sync()
        assert guest.population == giant.population


def test_a_board_may_come_in_more_than_4096_fragments(monkeypatch):
    monkeypatch.setattr(connection, "_FRAGMENT_BYTES", 2)
    soup = glife.soup(320, 320, seed=5)  # Over 12,800 bytes, since noise does not compress.
    with glife.host(soup, engine="numpy") as host:
        with glife.join(host.invitation, engine="numpy") as guest:
            assert guest.pattern() == soup
        with pytest.raises(ResourceError, match="raise --memory"):
            Guest(Client(host.invitation, memory=4096), Snapshot(), "numpy", None)


def test_a_guest_is_told_if_the_host_cannot_encode_the_board(host, monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError

    monkeypatch.setattr(serialization, "encode_snapshot", run_out_of_memory)
    with pytest.raises(ResourceError, match="too large for the host to send"):
        glife.join(host.invitation, engine="numpy")


def test_writing_back_what_was_read_leaves_a_wrapped_board_as_it_was():
    with (
        glife.host(glife.soup(24, 18, seed=2), size="24x18", engine="numpy") as host,
        glife.join(host.invitation, engine="numpy") as guest,
    ):
        before = host.pattern()
        for peer in (guest, host):
            peer.write(peer.read())
            assert host.pattern() == before


def test_cells_off_a_shared_board_are_refused_unless_forced():
    with pytest.raises(glife.system.LossError):
        glife.host(Pattern.parse("9o!"), size="5x5", engine="numpy")
    with (
        glife.host(Pattern.parse("9o!"), size="5x5", engine="numpy", force=True) as host,
        glife.join(host.invitation, engine="numpy") as guest,
    ):
        with pytest.raises(glife.system.LossError):
            guest.write(BLOCK, 2, 2)
        guest.write(BLOCK, 2, 2, force=True)
        assert host.population == 6


def test_the_rule_and_the_board_given_to_a_host_hold_after_a_reset():
    with (
        glife.host(rule="B36/S23", size="24x18", engine="numpy") as host,
        glife.join(host.invitation, engine="numpy") as guest,
    ):
        host.reset(GLIDER)
        guest.sync()
        assert (str(guest.rule), str(guest.topology), guest.population) == ("B36/S23", "T24,18", 5)


def test_an_error_on_the_boards_thread_ends_the_sharing_and_keeps_the_board(
    host, guest, monkeypatch
):
    guest.write(BLOCK, 30, 30)
    drawn = host.pattern()
    monkeypatch.setattr(host._thread.replica, "advance", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        host.step()
    assert host.pattern() == drawn
    with pytest.raises(ResourceError, match="stopped sharing"):
        guest.sync()


def test_a_fingerprint_knows_the_cells_and_not_their_form():
    cells = blocks_of(noise(Rect(-(2**40), 77, 200, 90), 1) | GLIDER)
    forms = cells, as_tree(cells), as_state_tree(cells)
    assert len({*map(fingerprint, forms)}) == 1
    coloured = snapshot_of(glife.load("soup:99x70", rule="QuadLife", seed=1)).cells
    assert fingerprint(coloured) == fingerprint(as_state_tree(coloured))
    others = cells, cells.moved(64, 0), cells.moved(0, 64), cells.moved(1, 0), coloured
    assert len({*map(fingerprint, (*others, coloured.blocks()))}) == 6
    # Peers with the same protocol must agree, whatever their versions.
    assert fingerprint(blocks_of(GLIDER.moved(-65, 3))) == 6204747339392210524


@pytest.mark.parametrize("asked", [True, False], ids=["at a sync", "by itself"])
def test_corrupted_cells_are_found_and_refetched(host, guest, asked, caplog, monkeypatch):
    monkeypatch.setattr(host_board, "_MIN_CHECKSUM_INTERVAL_SECONDS", 60 if asked else 0.05)
    monkeypatch.setattr(host_board, "_CHEAP_CHECKSUM_SECONDS", 60)
    corrupt(guest, Pattern.from_cells([host.pattern().cells()[0], (50, 50)]))  # As many as before.
    if asked:
        assert guest.pattern() != host.pattern()
        guest.sync()
    else:
        wait_until(lambda: guest.pattern() == host.pattern())
    assert guest.pattern() == glife.load("acorn")
    assert "differed from the host's" in caplog.text


def test_running_costs_the_same_bytes_whatever_the_cells(monkeypatch):
    monkeypatch.setattr(host_board, "_MIN_CHECKSUM_INTERVAL_SECONDS", 60)

    def cost(source):
        with (
            glife.host(source, engine="numpy") as host,
            contextlib.closing(Relay(host.invitation)) as relay,
            glife.join(relay.invitation, engine="numpy") as guest,
        ):
            guest.pause()
            before = relay.bytes_from_host
            for _ in range(20):
                guest.step(1)
            return relay.bytes_from_host - before

    assert cost(glife.soup(300, 300, seed=1)) <= 1.5 * cost("glider") < 3000


def test_an_edit_cut_off_on_its_way_is_made_exactly_once(stack, host):
    relay = stack.enter_context(contextlib.closing(Relay(host.invitation, delay=0.003)))
    guest = stack.enter_context(glife.join(relay.invitation, engine="numpy"))
    for _ in range(8):
        guest._thread.call(lambda: guest._thread.peer.submit_request(StepBy("1")))
        time.sleep(0.002)
        relay.cut()
        guest.sync()
    assert (guest.generation, host.generation, host.people) == (8, 8, ["Host", "Guest"])


def test_a_watcher_only_watches_and_one_who_is_removed_stays_out(host, guest):
    host.set_watcher("Guest")
    for attempt in (lambda: guest.write(BLOCK, 30, 0), guest.step, guest.run):
        with pytest.raises(InputError, match="you are a watcher"):
            attempt()
    guest._thread.call(
        lambda: guest._endpoint.send_request(StepBy("9"))
    )  # Bypass the guest's own check.
    host.step(3)
    with contextlib.suppress(InputError):
        guest.sync()
    assert (guest.generation, guest.population) == (3, host.population)
    old = host.invitation
    host.remove("Guest")
    with pytest.raises(ResourceError, match="has removed you"):
        guest.sync()
    for spent in (old, str(guest._endpoint._invitation)):
        with pytest.raises(ResourceError, match="does not know this invitation"):
            glife.join(spent)
    glife.join(host.invitation, engine="numpy").close()


@pytest.mark.parametrize("politely", [True, False])
def test_a_guest_keeps_the_board_when_the_host_goes(host, politely, monkeypatch):
    monkeypatch.setattr(client, "RECONNECT_SECONDS", 0.2)
    with (
        contextlib.closing(Relay(host.invitation)) as relay,
        glife.join(relay.invitation, engine="numpy") as guest,
    ):
        guest.step(9)
        (host if politely else relay).close()
        with pytest.raises(ResourceError, match="stopped sharing" if politely else "is lost"):
            guest.sync()
        assert guest.pattern() == evolved(glife.load("acorn"), 9)
    with pytest.raises(InputError, match="closed"):
        guest.read()


def test_tls_needs_a_certificate_that_the_guest_trusts(tmp_path, monkeypatch):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    with pytest.raises(InputError, match="PEM certificate and its own key"):
        glife.host(cert=key, key=cert)
    with glife.host("glider", cert=cert, key=key, engine="numpy") as host:
        assert host.invitation.startswith("wss://127.0.0.1:")
        with pytest.raises(ResourceError, match="cannot trust the certificate"):
            glife.join(host.invitation)
        with pytest.raises(ResourceError, match="cannot reach"):
            glife.join(host.invitation.replace("wss", "ws", 1))
        authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
        with glife.join(host.invitation, engine="numpy") as guest:
            assert guest.population == 5


@pytest.mark.parametrize("pasted", [" {}\n", "<{}>", '"{}".', "\u201c{}\u201d", "{}/"])
def test_an_invitation_is_read_as_people_paste_it(pasted):
    invitation = "wss://[::1]:4000/life/00ff"
    assert str(parse_invitation(pasted.format(invitation))) == invitation


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("join glider", 2, "not an invitation"),
        ("join ws://127.0.0.1:99999/0", 2, "not an invitation"),
        ("join {invitation}0", 1, "does not know this invitation"),
        ("join {invitation} --name " + "n" * 41, 2, "at most 40"),
        ("host --headless --port {port}", 1, "cannot listen"),
        ("host --headless --port 70000", 2, "at most 65535"),
        ("host --headless --listen 127.0.0.1:80:", 2, "is not an address"),
        ("host --headless --cert absent.pem", 2, "absent.pem"),
        ("host --headless --key k.pem", 2, "needs its certificate"),
        ("host --headless absent.rle", 2, "absent.rle"),
        ("host glider --duel", 2, "takes no SOURCE"),
        ("host --duel --size 9x9 --rule B3/S2", 2, "takes no --rule or --size"),
        ("host --headless --theme mono", 2, "takes no --theme"),
        ("host --headless --address a/b", 2, "is not an address"),
        ("host -o board.rle", 2, "--headless"),
        ("host --recover a.npz", 2, "--headless"),
        ("host --headless --recover a.npz", 2, "not a recovery file"),
        ("host --headless glider --recover a.npz", 2, "takes no SOURCE"),
        ("host --headless --size 9x9 --recover a.npz", 2, "takes no --size"),
    ],
)
def test_a_bad_command_names_the_cause(host, command, line, status, cause):
    said = command(line.format(invitation=host.invitation, port=port_of(host.invitation)), status)
    assert cause in said.err
    assert not said.out
    assert host.invitation[-32:] not in said.err


def test_an_address_with_a_space_is_refused():
    with pytest.raises(InputError, match="is not an address"):
        glife.host(address="a b")


def test_a_host_that_has_stopped_sharing_is_paused_with_every_edit_that_it_accepted(host, guest):
    guest.run(1000)
    wait_until(lambda: host.generation > 3)
    guest.write([[1, 1], [1, 1]], 5000, 0)
    host.stop_sharing()
    kept = host.pattern()
    with pytest.raises(ResourceError, match="no longer shared"):
        guest.write([[1]], 6000, 0)
    with pytest.raises(ResourceError, match="stopped sharing"):
        host.step()
    assert (host.pattern(), kept.bounds.right) == (kept, 5002)


def test_a_headless_host_prints_its_invitation_and_saves_when_stopped(scratch):
    words = "host --headless --size 30x30 --engine numpy -o board.rle"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "glife", *words.split()], **pipes) as process:
        try:
            invitation = process.stdout.readline().strip()
            assert "paste the invitation into `glife join`" in process.stderr.readline()
            assert len(bytes.fromhex(parse_invitation(invitation).secret)) == 16
            with glife.join(invitation, name="B\x1b[2J\u202eo", engine="numpy") as guest:
                guest.write(GLIDER)
                guest.step(4)
                assert process.stderr.readline() == "glife: B[2Jo has joined\n"
        finally:
            process.send_signal(signal.SIGTERM)
        assert "saved board.rle" in process.communicate()[1]
    saved = glife.load("board.rle")
    assert (saved, saved.topology.width) == (GLIDER.moved(1, 1), 30)
