//! A shader compiler backend for NVIDIA GPUs.
