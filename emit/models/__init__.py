"""Whole networks from Hugging Face configs: ConvNeXt, ViT and DINOv2."""
