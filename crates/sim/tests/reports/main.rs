//! Each kind of report, from code that is built by hand. A test shows both that the fault is reported
//! and that the same code without it runs.

mod assemble;
mod divergence;
mod floats;
mod graphics;
mod images;
mod limits;
mod speed;
mod timing;
mod values;
