"""What happens to EEG while it is being recorded: causal filters, epochs and running results."""
