"""Guests in real browsers, at a shared board or a duel."""

import contextlib
import tempfile

import pytest

import glife
from tests.browser.driver import join_as, pixels_of, running, wait_for_frame, wait_until
from tests.sharing.network import Relay
from tests.window.driver import WindowDriver, virtual_screen

pytestmark = pytest.mark.slow


@pytest.fixture
def host(stack):
    return stack.enter_context(glife.host("block", engine="numpy"))


def link_of(host):
    return host.invitation.replace("ws", "http", 1)


def wait_for_board(page):
    wait_until(lambda: "(shared)" in page.title() and "Block" in page.title())
    return page


def download_board(page, folder):
    """Return the cells that a guest's own editor holds."""
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
        page.keyboard.press("Enter")
    download.value.save_as(path := folder / "downloaded.rle")
    return glife.load(path)


def test_two_browsers_and_a_desktop_guest_agree_on_the_cells(host, new_page, stack, scratch):
    pages = [new_page(link_of(host)) for _ in range(2)]
    ann, bo = (wait_for_board(join_as(*each)) for each in zip(pages, ("Ann", "Bo"), strict=True))
    display = stack.enter_context(virtual_screen())
    desk = stack.enter_context(
        WindowDriver(display, scratch, "join", link_of(host), "--name", "Cy")
    )
    desk.wait_until(lambda state: state["population"] == 4)
    assert host.people[1:] == ["Ann", "Bo", "Cy"]

    # The same pixel is another cell for a guest who has zoomed out.
    ann.mouse.click(150, 200)
    wait_until(lambda: host.population == 5)
    bo.keyboard.press("4")
    wait_until(lambda: pixels_of(bo)[200, 150].max() < 100)
    bo.wait_for_timeout(500)
    bo.mouse.click(150, 200)
    wait_until(lambda: host.population == 6)
    desk.click_cell(2, 2)
    wait_until(lambda: host.population == 7)

    # Undo takes back the guest's own cell, even after a reload.
    with_anns = host.pattern()
    ann.reload()
    wait_for_frame(ann).keyboard.press("Control+z")
    wait_until(lambda: host.population == 6)
    assert host.people[1:] == ["Ann", "Bo", "Cy"]
    anns_x = min(x for x, _ in (with_anns - host.pattern()).cells().tolist())
    assert host.bounds.x < anns_x < 0

    bo.keyboard.press("Space")
    wait_until(lambda: host.generation == 1)
    desk.wait_until(lambda state: state["generation"] == 1)
    assert glife.load(desk.save_as("desk.rle")) == host.pattern()
    for page in (ann, bo):
        wait_until(lambda page=page: download_board(page, scratch) == host.pattern())

    ann.keyboard.type("/<b>hello</b>")
    ann.keyboard.press("Enter")
    wait_until(lambda: host.chat)
    assert [tuple(line) for line in host.chat] == [("Ann", "<b>hello</b>")]


def test_a_removed_guest_stays_out_and_the_others_can_still_reload(host, new_page):
    first_link = link_of(host)
    pages = [new_page(first_link) for _ in range(2)]
    stays, goes = (join_as(*each) for each in zip(pages, ("<i>Ann", "Bo"), strict=True))
    host.remove("Bo")
    goes.get_by_text("The host has removed you.").wait_for()
    assert goes.request.get(first_link).status == 404
    wait_until(lambda: stays.url != first_link, stays)
    assert stays.url != link_of(host)
    stays.reload()
    wait_for_board(wait_for_frame(stays)).mouse.click(150, 200)
    wait_until(lambda: host.population == 5)
    assert host.people[1:] == ["<i>Ann"]
    newcomer = new_page(stays.url)
    newcomer.get_by_role("button", name="Join").click()
    newcomer.get_by_text("The invitation has changed").wait_for()


def test_a_guest_who_was_away_when_the_invitation_changed_comes_back(host, new_page, stack):
    relay = stack.enter_context(contextlib.closing(Relay(link_of(host))))
    page = join_as(new_page(relay.invitation), "Ann")
    with page.expect_websocket():
        relay.cut()
    assert wait_for_frame(page).url == relay.invitation

    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)  # So that it does not try again.
    relay.cut()
    page.get_by_text("The connection is lost.").wait_for()
    with glife.join(host.invitation, name="Bo", engine="numpy"):
        host.remove("Bo")
    page.clock.resume()
    wait_for_frame(page).reload()
    wait_for_board(wait_for_frame(page))
    assert host.people[1:] == ["Ann"]


def test_a_guest_whose_browser_refuses_storage_can_join_and_reload(host, new_page):
    page = new_page("about:blank")
    page.add_init_script("Object.defineProperty(window, 'sessionStorage', {get() { throw 0; }})")
    page.goto(link_of(host))
    join_as(page, "Ann").reload()
    wait_for_board(wait_for_frame(page))
    assert host.people[1:] == ["Ann"]


def test_a_guest_joins_through_tls_and_leaves_nothing_behind(new_page, scratch, monkeypatch):
    monkeypatch.setattr("glife.sharing.listening.is_loopback", lambda _: False)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with glife.host("block", engine="numpy") as host:
        assert link_of(host).startswith("https://")
        page = wait_for_board(join_as(new_page(link_of(host), ignore_https_errors=True), "Ann"))
        assert list(scratch.iterdir())
    page.get_by_text("The host has stopped sharing.").wait_for()
    wait_until(lambda: not list(scratch.iterdir()))


def test_a_guest_plays_a_duel_against_a_window(new_page, stack, scratch):
    display = stack.enter_context(virtual_screen())
    with running("host", "--headless", "--duel", "--seed", 6) as (_, invitation):
        arguments = "join", invitation, "--name", "Ann", "--window", "800x600"
        desk = stack.enter_context(WindowDriver(display, scratch, *arguments))
        page = join_as(new_page(invitation.replace("ws", "http", 1)), "Bo")
        wait_until(lambda: page.title() == "Duel - glife")
        desk.click("Pass")
        desk.wait_until(lambda state: state["duel_turn"] == 1)
        pass_button = desk.move_to_widget("Pass")[-2:]  # The two have one layout.

        def has_passed():
            page.mouse.click(*pass_button)
            return desk["duel_turn"] == 2

        wait_until(has_passed)


def test_a_guest_who_closed_the_tab_comes_back_but_a_second_tab_is_another_guest(host, new_page):
    def open_tab():
        page = first.context.new_page()
        page.goto(link_of(host))
        page.get_by_role("button", name="Join").click()  # The name is filled in.
        return wait_for_frame(page)

    first = wait_for_board(join_as(new_page(link_of(host)), "Ann"))
    first.mouse.click(150, 200)
    wait_until(lambda: host.population == 5)
    first.close()
    open_tab().keyboard.press("Control+z")
    wait_until(lambda: host.population == 4)
    open_tab()
    assert host.people[1:] == ["Ann", "Ann 2"]
