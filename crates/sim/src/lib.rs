//! A strict simulator of NVIDIA machine code (internal to sassafras).
