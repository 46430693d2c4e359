"""Export to ONNX. These modules import onnx, which is optional."""
