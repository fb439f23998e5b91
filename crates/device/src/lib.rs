//! Launches a cubin on the simulator or on an NVIDIA GPU.
