import pytest

from wordlock.hardware.markers import Marker


def test_a_marker_survives_the_wire_and_fields_of_later_versions():
    marker = Marker("word", 7, 'Straße "1"', 3, code=11)
    assert Marker.decode(marker.encode()) == marker
    assert Marker.decode(marker.encode()[:-1] + ',"colour":"red"}') == marker


@pytest.mark.parametrize(
    "rest", ["", '"screen":"x"}', '"screen":1,"late_frames":null}', '"screen":1,"text_id":[1]}']
)
def test_a_damaged_marker_counts_as_another_programs(rest):
    assert Marker.decode('{"wordlock":1,"kind":"word",' + rest) is None
