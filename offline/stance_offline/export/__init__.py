"""Turning a checkpoint into a model folder: an ONNX graph in int8, checked and calibrated."""
