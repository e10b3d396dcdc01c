"""The one report builder: a self-contained page, with its tables and figures as files."""
