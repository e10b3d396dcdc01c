"""The experimenter's window. It only draws and sends commands, so it may freeze without harm."""
