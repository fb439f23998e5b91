//! Runs portable IR: the reference meaning of a shader (internal to sassafras).
