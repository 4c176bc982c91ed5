"""What the models on ONNX Runtime share."""
