"""Fitted networks to one calibrated ONNX file."""
