//! SSA IR, RON, verifier and analyses (internal to sassafras).
