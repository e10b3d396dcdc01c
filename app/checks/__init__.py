"""What can be known about a study before the participant sits down."""
