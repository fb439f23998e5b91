//! What became of a kernel, and the files that are kept of one that went wrong.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::cases::Case;

/// A worker prints one of these, as a line of JSON, for each case.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub kind: Kind,
    pub detail: String,
    /// Our code's time over ptxas's.
    pub ratio: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Right,
    Wrong,
    Refused,
    Faulted,
    Hung,
    NotCompiled,
    Crashed,
    /// The device cannot be used, so no other case would fare better.
    NoDevice,
}

impl Kind {
    pub fn because(self, detail: impl ToString) -> Verdict {
        Verdict { kind: self, detail: detail.to_string(), ratio: None }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Wrong => "wrong results",
            Self::Refused => "refused by the driver",
            Self::Faulted => "faulted",
            Self::Hung => "hung",
            Self::NotCompiled => "not compiled",
            Self::Crashed => "crashed its worker",
            Self::NoDevice => "no device",
        }
    }
}

/// The name and contents of a file.
pub type Exhibit = (String, Vec<u8>);

/// Saves a case's shader, inputs and verdict with `exhibits`, in a folder of its own under `out`.
pub fn save(out: &Path, case: Case, verdict: &Verdict, exhibits: Vec<Exhibit>) -> Result<()> {
    let folder = out.join(case.to_string());
    let text = format!("{}: {}\n", verdict.kind.describe(), verdict.detail);
    let mut files =
        case.sources()?.into_iter().chain([("verdict.txt".into(), text.into())]).chain(exhibits);
    fs::create_dir_all(&folder)
        .and_then(|()| files.try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes)))
        .with_context(|| format!("cannot write in {}", folder.display()))
}
