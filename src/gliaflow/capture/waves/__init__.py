"""Captures that are waveforms: VCD files, and logic analysers' tables of pins."""
