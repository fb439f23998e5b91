//! Orders a parallel copy into moves (internal to sassafras).
