//! Scheduling, stalls and scoreboards (internal to sassafras).
