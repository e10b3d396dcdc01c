"""ESSM (Li et al. 2022): finding the span of a passage that answers a question."""
