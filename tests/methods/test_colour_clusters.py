import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from lesionscope.camera.drawings import draw
from lesionscope.methods.firefly_cnn.colour_clusters import segment_colours
from lesionscope.methods.firefly_cnn.distances import DISTANCES, Costs
from lesionscope.methods.firefly_cnn.firefly import FIREFLIES, fly
from lesionscope.methods.firefly_cnn.kmeans import kmeans, silhouette

RANDOM = np.random.default_rng(0)
COLOURS = RANDOM.integers(1, 256, (600, 3)).astype(float)
WEIGHTS = RANDOM.integers(1, 9, 600)
START = COLOURS[:7] + RANDOM.random((7, 3))


@pytest.mark.parametrize(
    ("distance", "metric"), [("euclidean", "sqeuclidean"), ("cosine", "cosine"), ("cityblock", "cityblock")]
)
def test_costs_match_scipy(distance, metric):
    assert Costs(COLOURS, distance).to(START) == pytest.approx(cdist(START, COLOURS, metric), abs=1e-4)


def test_weighted_kmeans_ends_where_scikit_learn_does_on_every_pixel():
    theirs = KMeans(7, init=START, n_init=1, tol=0).fit(COLOURS.repeat(WEIGHTS, axis=0))
    ours = kmeans(COLOURS, WEIGHTS, START)
    assert ours.centres == pytest.approx(theirs.cluster_centers_)
    assert (ours.labels.repeat(WEIGHTS) == theirs.labels_).all()
    assert ours.cost == pytest.approx(theirs.inertia_)


def test_city_block_centres_are_medians():
    found = kmeans(COLOURS, WEIGHTS, START, "cityblock")
    pixels, labels = COLOURS.repeat(WEIGHTS, axis=0), found.labels.repeat(WEIGHTS)
    for label, centre in enumerate(found.centres):
        assert (centre == np.quantile(pixels[labels == label], 0.5, axis=0, method="lower")).all()


def test_the_cosine_distance_sees_past_shading():
    hues = np.array([[200, 60, 60], [200, 160, 60]]).repeat(200, axis=0)
    shaded = (hues * np.tile(np.linspace(0.2, 1.2, 200), 2)[:, None]).astype(np.uint8)
    agreement = {
        distance: adjusted_rand_score(hues[:, 1], segment_colours(shaded, [2], distance).labels)
        for distance in ("cosine", "euclidean")
    }
    assert agreement["cosine"] == 1 > 0.5 > agreement["euclidean"]


@pytest.mark.parametrize("distance", DISTANCES)
def test_threads_reach_the_same_clusters(distance):
    serial, parallel = (kmeans(COLOURS, WEIGHTS, START, distance, workers) for workers in (1, 3))
    assert (serial.labels == parallel.labels).all()
    assert parallel.cost == pytest.approx(serial.cost)


@pytest.mark.parametrize("distance", DISTANCES)
def test_silhouette_matches_scikit_learn(distance):
    labels = kmeans(COLOURS, WEIGHTS, START, distance).labels
    labels[0] = 20  # a cluster of one scores 0
    expected = silhouette_score(COLOURS, labels, metric=distance)
    assert silhouette(COLOURS, labels, distance) == pytest.approx(expected, abs=1e-5)


def test_fireflies_find_a_minimum_off_the_origin_among_local_ones():
    def rastrigin(places):
        shifted = places - (1.5, -2.5)
        return (shifted**2 + 10 - 10 * np.cos(2 * np.pi * shifted)).sum(axis=1)

    random = np.random.default_rng(0)
    best = fly(rastrigin, random.uniform(-5, 5, (15, FIREFLIES, 2)), 10, random)
    assert np.median(best, axis=0) == pytest.approx((1.5, -2.5), abs=0.02)
    assert np.median(rastrigin(best)) < 0.2


@pytest.mark.parametrize("count", [6, 10, 15])
def test_the_silhouette_finds_how_many_colours_there_are(count):
    random = np.random.default_rng(count)
    corners = random.permutation(np.indices((3, 3, 3)).reshape(3, -1).T)[:count] * 90 + 35
    truth = random.integers(count, size=(60, 80))
    found = segment_colours((corners[truth] + random.normal(0, 4, (60, 80, 3))).astype(np.uint8))
    assert len(found.palette) == count
    assert adjusted_rand_score(truth.ravel(), found.labels.ravel()) == 1


def test_clustering_a_histogram_is_nearly_as_good_as_clustering_pixels():
    ratios = []
    for seed in range(4):
        rgb = draw("tongue", seed, (140, 102), suspicious=True).rgb
        found = segment_colours(rgb, [10])
        reference = KMeans(10, n_init=3, random_state=0).fit(rgb.reshape(-1, 3).astype(float))
        ratios.append(np.square(rgb - found.palette[found.labels]).sum() / reference.inertia_)
    assert np.mean(ratios) < 1.05


@settings(max_examples=20)
@given(
    arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3))), st.sampled_from(DISTANCES)
)
def test_any_picture_is_painted_in_its_clusters_mean_colours_and_always_alike(rgb, distance):
    found = segment_colours(rgb, [2, 6], distance)
    assert (found.painted() == segment_colours(rgb, [2, 6], distance).painted()).all()
    for label, colour in enumerate(found.palette):
        assert rgb[found.labels == label].mean(axis=0) == pytest.approx(colour, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"rgb": np.zeros((4, 4), np.uint8)}, "uint8 RGB"),
        ({"cluster_counts": []}, "numbers of clusters"),
        ({"distance": "chebyshev"}, "euclidean, cosine, cityblock"),
        ({"workers": 0}, "workers must be 1 or more"),
    ],
)
def test_bad_arguments_are_named(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        segment_colours(**{"rgb": np.zeros((4, 4, 3), np.uint8)} | arguments)
