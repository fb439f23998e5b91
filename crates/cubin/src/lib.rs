//! Writes and reads cubin files (internal to sassafras).
