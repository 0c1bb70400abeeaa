from contextlib import ExitStack

import pytest

from lesionscope.camera.feed import Feed


@pytest.fixture
def feed_of():
    with ExitStack() as feeds:

        def feed_of(camera):
            feed = Feed(camera)
            feed.start()
            feeds.callback(feed.stop)
            return feed

        yield feed_of
