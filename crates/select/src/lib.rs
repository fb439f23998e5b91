//! Instruction selection for NVIDIA GPUs (internal to sassafras).
