import numpy as np
import pytest
from numpy.testing import assert_allclose

from wordlock.hardware.errors import HardwareError
from wordlock.hardware.eyes import gaze_point
from wordlock.hardware.stream import Channel, StreamInfo

EYELINK = (
    "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea pixelsPerDegreeX "
    "pixelsPerDegreeY eyelink_timestamp LSL_timestamp"
)
TOBII = (
    "time left_gaze_point_on_display_area_0 left_gaze_point_on_display_area_1 left_pupil_diameter"
)


def point(names, *rows):
    stream = StreamInfo("Eyes", 500, tuple(Channel(name, "misc") for name in names.split()))
    return gaze_point(stream, np.array(rows, float), (1000, 500))


@pytest.mark.parametrize(
    ("names", "row", "expected"),
    [
        (EYELINK, [0, 0, 300, 200, 0, 900, 40, 40, 5, 6], [300, 200, 900]),
        (EYELINK, [310, 210, 300, 200, 700, 900, 40, 40, 5, 6], [305, 205, 800]),
        (EYELINK, [-32768, -32768, -32768, -32768, 0, 0, 40, 40, 5, 6], [np.nan] * 3),
        (TOBII, [9, 0.3, 0.4, 3.5], [300, 200, 3.5]),
        ("confidence Gaze_X_px Gaze_Y_px pupil_x PupilSize", [1, 30, 20, 7, 4], [30, 20, 4]),
        ("Ch1 Ch2", [30, 20], [30, 20, np.nan]),
    ],
)
def test_each_makers_channels_give_pixels(names, row, expected):
    assert_allclose(point(names, row), [expected])


def test_losing_one_eye_is_no_jump_to_the_other():
    rows = [[310, 200, 290, 200]] * 20 + [[0, 0, 290, 200]]
    assert_allclose(point("left_x left_y right_x right_y", *rows)[-2:, 0], [300, np.nan])


@pytest.mark.parametrize(
    ("names", "message"), [("norm_pos_x norm_pos_y", "scene camera"), ("a b", "Call them x, y")]
)
def test_streams_without_places_on_the_screen_are_refused(names, message):
    with pytest.raises(HardwareError, match=message):
        point(names, [1, 2])
