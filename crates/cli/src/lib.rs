//! The sassafras command.
