//! Register allocation and its checker (internal to sassafras).
