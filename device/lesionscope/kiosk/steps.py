"""The steps of a visit that need the camera or a model."""

from collections.abc import Callable

from lesionscope.camera.feed import Feed
from lesionscope.camera.protocol import CameraError
from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.kiosk.active_models import ActiveModels
from lesionscope.kiosk.shot import Shot
from lesionscope.kiosk.visit import Spot, Visit, VisitFullError
from lesionscope.records.photos import encode_photo
from lesionscope.records.settings import Calibration
from lesionscope.screening.answers import Answers
from lesionscope.screening.second_opinion import SecondOpinion

_KEPT_SHORT_SIDE = 1500  # a larger JPEG is kept at the half, quarter or eighth that still has this many
_SHOWN_LONG_SIDE = 1600  # of a photo that is only shown


class Steps:
    def __init__(self, screeners: ActiveModels, feed: Feed, calibration: Callable[[], Calibration]) -> None:
        self._screeners, self._feed, self._calibration = screeners, feed, calibration

    def questions(self, visit: Visit, spot: Spot) -> list[str]:
        """The names of those still to be asked."""
        return visit.questions(spot, self._screeners[spot.site].about)

    def answer(self, visit: Visit, spot: Spot, answers: Answers) -> None:
        """Takes all of a spot's answers, or those given before the worker turned to something else."""
        visit.answer(spot, answers, all_asked=False)
        for one in visit.spots:  # another may have lacked only an answer about the person
            if not self.questions(visit, one):
                visit.answer(one, {}, all_asked=True)
        if answers or spot.answered:
            self._give_record(visit, spot)

    def stop(self, visit: Visit) -> None:
        visit.stop()
        for spot in visit.spots:
            self._give_record(visit, spot)

    def capture(self, visit: Visit, spot: Spot, view: str, zoom: int) -> None:
        self.screen(visit, spot, view, Photo(self._feed.capture(zoom)), self._feed.camera.kind)

    def screen(self, visit: Visit, spot: Spot, view: str, photo: Photo, source: str) -> None:
        if visit.is_full:
            raise VisitFullError
        assessment = self._screeners[spot.site].assess(photo)
        beside = None if assessment.problem else self._screeners.second_opinion(spot.site).screener
        second = SecondOpinion.of(beside, photo) if beside else None
        record = visit.new_record(spot, view, source)
        shot = Shot.of(record, assessment.model, assessment, second)
        if visit.keep or visit.entrance != "api":
            rgb = photo.pixels(_KEPT_SHORT_SIDE)
            if not visit.keep and (scale := _SHOWN_LONG_SIDE / max(rgb.shape)) < 1:
                rgb = resize(rgb, *(max(1, round(scale * side)) for side in rgb.shape[1::-1]))
            shot.jpeg, record.photo_size = encode_photo(rgb), [rgb.shape[1], rgb.shape[0]]
        # The scale holds only for the camera it was measured with, never for a phone's photo.
        scales = self._calibration().mm_per_pixel if source == self._feed.camera.kind else {}
        if scales.get(spot.site) and (pixels := assessment.gravest.measurements.get("diameter_px")):
            record.diameter_mm = round(pixels * scales[spot.site], 1)
        visit.add(spot, shot)

    def screen_at_once(
        self, visit: Visit, spot: Spot, view: str, answers: Answers, take_photo: Callable[[], None]
    ) -> Exception | None:
        """A photo and its answers, as a program sends them. Returns why there is no photo, if there is none.

        The spot has been begun and the answers given even then, so they count.
        """
        visit.answer(spot, answers, all_asked=True)
        try:
            take_photo()
        except (PhotoError, CameraError, VisitFullError) as error:
            if not (visit.is_full and spot.shots):
                visit.add_no_photo(spot, self._screeners[spot.site].about, view)
            error.__cause__ = error.__context__ = None  # their frames, like its own, hold the whole file
            return error.with_traceback(None)
        return None

    def _give_record(self, visit: Visit, spot: Spot) -> None:
        """What is said of a spot is kept in its records, so it needs one even without a photo."""
        if not spot.shots:
            visit.add_no_photo(spot, self._screeners[spot.site].about)
