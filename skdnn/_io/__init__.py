"""Models in files: the saved format, its migrations, and ONNX."""
