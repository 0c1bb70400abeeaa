import sys
from contextlib import ExitStack

import pytest

from kiosk_support import fake_picamera2
from lesionscope.camera.feed import Feed


@pytest.fixture
def hardware(monkeypatch):
    monkeypatch.setattr(fake_picamera2.Picamera2, "hardware", fake_picamera2.new_hardware())
    monkeypatch.setitem(sys.modules, "picamera2", fake_picamera2)
    return fake_picamera2.Picamera2.hardware


@pytest.fixture
def feed_of():
    with ExitStack() as feeds:

        def feed_of(camera):
            feed = Feed(camera)
            feed.start()
            feeds.callback(feed.stop)
            return feed

        yield feed_of
