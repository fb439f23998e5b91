//! The command, run as a user runs it.

mod batches;
mod compile;
mod inputs;
mod languages;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod released;
mod reports;
mod spirv;
#[cfg(target_os = "linux")]
mod streams;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Adds `n` to each word of `x`.
const ADD: &str = r#"Shader(
    version: 1,
    stage: Compute(workgroup: 4),
    params: [("n", U32), ("x", Ptr)],
    blocks: [(body: [Store(At("x", LaneId), IAdd(Load(U32, At("x", LaneId)), "n"))])],
)"#;

/// A folder to run the command in. It starts with `add.ron`.
struct Folder(TempDir);

struct Ended {
    status: i32,
    out: String,
    err: String,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap()).with("add.ron", ADD)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self, inside: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path().join(inside)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Spaces part the arguments, but between single quotes.
    fn run(&self, line: &str) -> Ended {
        let parts = line.split('\'').enumerate();
        let args = parts
            .flat_map(|(at, part)| part.split(if at % 2 == 0 { ' ' } else { '\'' }))
            .filter(|arg| !arg.is_empty());
        let mut command = Command::new(env!("CARGO_BIN_EXE_sassafras"));
        self.end(command.args(args))
    }

    /// Runs a script in which `sassafras` is the command.
    #[cfg(target_os = "linux")]
    fn script(&self, script: &str) -> Ended {
        let script = format!(r#"sassafras() {{ "$0" "$@"; }}; {script}"#);
        self.end(Command::new("bash").args(["-c", &script, env!("CARGO_BIN_EXE_sassafras")]))
    }

    fn end(&self, command: &mut Command) -> Ended {
        let output = command.current_dir(&self.0).env_remove("RUST_BACKTRACE").output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Ended { status: output.status.code().unwrap_or(-1), out, err }
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn output(&self, line: &str) -> String {
        let Ended { status, out, err } = self.run(line);
        assert_eq!(status, 0, "{line}\n{err}");
        out
    }

    /// The command must end with `status`, print nothing, and say all of `parts`.
    #[track_caller]
    fn refuses(&self, line: &str, status: i32, parts: &[&str]) {
        let ended = self.run(line);
        assert_eq!((ended.status, &*ended.out), (status, ""), "{line}\n{}", ended.err);
        for part in parts {
            assert!(ended.err.contains(part), "{line}\nlacks {part:?} in\n{}", ended.err);
        }
    }
}
