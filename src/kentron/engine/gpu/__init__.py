"""The engine on an NVIDIA GPU, in Triton. Importing anything here needs the extra `gpu`."""
