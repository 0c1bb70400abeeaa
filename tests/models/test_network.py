import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import GATE, HEAD, find_bundle, read_bundle
from lesionscope.models.network import shared_network
from lesionscope.sites import SITES


def test_identical_networks_are_loaded_once_and_freed_with_their_last_user():
    skin, tongue = (read_bundle(find_bundle(site, None)).files for site in ("skin", "tongue"))
    network = shared_network(skin[GATE], threads=3)  # a count that no other test holds on to
    assert shared_network(tongue[GATE], threads=3) is network
    assert shared_network(skin[HEAD], threads=3) is not network
    remembered = weakref.ref(network)
    del network
    gc.collect()
    assert remembered() is None


def test_sites_that_share_networks_screen_at_once_as_they_do_alone():
    screeners = {site: Screener.load(site) for site in SITES}
    photos = [(site, draw(site, seed, (320, 240)).rgb) for seed in range(8) for site in SITES]

    def screen(photo):
        result = screeners[photo[0]].screen(photo[1])
        return result.outline, result.risk

    alone = list(map(screen, photos))
    assert all(outline for outline, _ in alone[:2])
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(screen, photos * 3)) == alone * 3
