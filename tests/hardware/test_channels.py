import numpy as np
import pytest

from wordlock.hardware.channels import Declared, lay_out_channels
from wordlock.hardware.errors import HardwareError
from wordlock.hardware.montages import biosemi_labels


def laid_out(labels, **overrides):
    return lay_out_channels([Declared(label) for label in labels], **overrides).channels


def test_electrodes_come_first_in_microvolts_and_the_status_word_unsigned():
    declared = [Declared("Trig1", "Trigger", "microvolts"), Declared("ACC_X", "", "g")]
    layout = lay_out_channels(
        [*declared, Declared("Cz", "EEG", "mV"), Declared("VEOG", "EEG", "V")]
    )
    assert [channel.kind for channel in layout.channels] == ["eeg", "eog", "misc", "stim"]
    converted = layout.convert(np.array([[-6815616, 0.5, 2, 3e-6]]))
    np.testing.assert_array_equal(converted, [[2000, 3, 0.5, 0x980080]])


def test_missing_and_repeated_labels_become_distinct():
    assert [channel.name for channel in laid_out(["Cz", "", "Cz"])] == ["Cz", "Ch2", "Cz-3"]


def test_positions_are_found_by_name_however_a_file_spells_it():
    plain, spelt = laid_out(["Cz", "FC5", "O1"]), laid_out(["CZ", "Fc5.", "EEG O1-Ref"])
    assert [c.position_m for c in spelt] == [c.position_m for c in plain]
    assert plain[0].position_m[2] > 0.08 and plain[1].position_m[0] < 0


def test_a_biosemis_inputs_are_not_taken_for_the_10_20_names_that_they_resemble():
    large, small = laid_out([*biosemi_labels(128), "M1"]), laid_out(biosemi_labels(96))
    assert all(c.position_m for c in large) and not any(c.position_m for c in small)
    assert large[66].name == "C3" and large[66].position_m[0] > 0


def test_a_montage_names_the_cap_and_leaves_the_mastoids_theirs():
    channels = laid_out([*biosemi_labels(64), "M1"], montage="biosemi64")
    assert (channels[0].name, channels[-1].name) == ("Fp1", "M1")
    assert all(channel.position_m for channel in channels)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"montage": "biosemi46"}, "Closest: 'biosemi"),
        ({"montage": "biosemi64"}, "no place for most"),
        ({"names": ["a", "b", "c"]}, "names 3 channels"),
        ({"names": ["a", "a"]}, "used twice"),
        ({"kinds": {"Ch3": "eog"}}, "no channel 'Ch3'"),
        ({"unit": "ohm"}, "not a unit of voltage"),
    ],
)
def test_a_setting_that_does_not_fit_is_named(overrides, message):
    with pytest.raises(HardwareError, match=message):
        laid_out(["Ch1", "Ch2"], **overrides)
