"""Somebody else's ONNX file to a version: find out how to feed it, calibrate it, measure it, and pass the gate."""
