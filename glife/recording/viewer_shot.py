"""A shot as a pattern's LifeViewer script asks for it, wherever the user has asked nothing else."""

from dataclasses import replace

from glife.recording.framing import stage, wide_frame
from glife.recording.options import Request
from glife.recording.planning import plan, schedule
from glife.recording.scout import Scout
from glife.recording.shot import Caption, Moment, Shot
from glife.recording.viewer_script import ViewerScript
from glife.recording.writers import playable_rate
from glife.render import Camera

_FASTEST_GIF = 50


def timed_by(
    viewer: ViewerScript, request: Request, fps: float | None
) -> tuple[Request, float | None]:
    if request.medium == "still":
        return request, fps
    end = viewer.loop or (viewer.stop and viewer.stop + 1)
    if end and end > request.start and request.generations is None and not request.loop:
        request = replace(request, generations=end - request.start)
    if not (rate := viewer.steps_a_second):
        return request, fps
    thinning = 1
    if request.medium == "gif" and rate > _FASTEST_GIF and not fps:
        thinning = 1 if request.step or request.loop else 3
        rate = min(rate / thinning, _FASTEST_GIF)
    step = request.step or (None if request.loop else viewer.step * thinning)
    nearest = 100 / round(100 / rate) if request.medium == "gif" else rate
    return replace(request, step=step), fps or playable_rate(nearest, request.medium)


def framed_by(viewer: ViewerScript, request: Request, scout: Scout) -> Shot:
    free = not (request.region or request.zoom_to or request.follow or request.loop)
    if free and viewer.switches.get("AUTOFIT") and request.medium != "still":
        shot = plan(replace(request, follow=True, frame=request.frame or viewer.frame), scout)
    elif free and viewer.sets_the_view:
        shot = _from_its_camera(viewer, request, scout)
    else:
        shot = plan(request, scout)
    if not viewer.caption:
        return shot
    caption, moment = Caption(viewer.caption), shot.moment
    return replace(shot, moment=lambda number: moment(number)._replace(caption=caption))


def _from_its_camera(viewer: ViewerScript, request: Request, scout: Scout) -> Shot:
    size = request.frame or viewer.frame or wide_frame(request)
    camera = viewer.camera(Camera.framing(stage([viewer.data], scout.topology), size))
    camera = replace(camera, zoom=request.cell or camera.zoom).snapped(size)
    end = request.start + (request.generations or 0)
    generations = range(end, end + 1) if request.medium == "still" else schedule(request, scout)

    def moment(number: int) -> Moment:
        (dx, dy), age = viewer.drift, generations[number] - viewer.start
        return Moment(
            generations[number], Camera(camera.x + dx * age, camera.y + dy * age, camera.zoom)
        )

    return Shot(size, len(generations), moment)
