"""Representational similarity: do words that are alike in a model evoke alike EEG?"""
