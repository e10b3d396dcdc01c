from .recording.raw import read_raw as read_raw
