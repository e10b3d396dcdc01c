"""Speed targets, measured beside their peers. `make bench` runs them all."""
