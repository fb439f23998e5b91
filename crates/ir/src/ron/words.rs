//! The words for flags and for the shapes of images, which reading and writing share.

use crate::{Dim, FloatMode, Modes};

pub const FLOAT_MODES: &[(&str, FloatMode)] = &[
    ("Fast", FloatMode::FAST),
    ("Contract", FloatMode::CONTRACT),
    ("Reorder", FloatMode::REORDER),
    ("AnyZero", FloatMode::ANY_ZERO),
    ("NoNan", FloatMode::NO_NAN),
    ("NoInf", FloatMode::NO_INF),
    ("AnyDenormal", FloatMode::ANY_DENORMAL),
    ("Flush", FloatMode::FLUSH),
    ("TowardZero", FloatMode::TOWARD_ZERO),
];

pub const MODES: &[(&str, Modes)] = &[
    ("EarlyFragmentTests", Modes::EARLY_FRAGMENT_TESTS),
    ("PostDepthCoverage", Modes::POST_DEPTH_COVERAGE),
    ("PerSample", Modes::PER_SAMPLE),
    ("DepthGreater", Modes::DEPTH_GREATER),
    ("DepthLess", Modes::DEPTH_LESS),
];

/// Each with whether it has layers.
pub const IMAGE_SHAPES: &[(&str, (Dim, bool))] = &[
    ("D1", (Dim::D1, false)),
    ("D1Array", (Dim::D1, true)),
    ("D2", (Dim::D2, false)),
    ("D2Array", (Dim::D2, true)),
    ("D3", (Dim::D3, false)),
    ("Cube", (Dim::Cube, false)),
    ("CubeArray", (Dim::Cube, true)),
    ("Buffer", (Dim::Buffer, false)),
    ("Multisampled", (Dim::Multisampled, false)),
    ("MultisampledArray", (Dim::Multisampled, true)),
];
