//! What each release has promised, as `ci/released/` records it.

mod api;

use std::fs;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::Value;

use super::compile::json_lines;
use super::{Folder, repository};

fn files(folder: &Path) -> Vec<PathBuf> {
    let all: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!all.is_empty(), "{}", folder.display());
    all
}

/// The file or folder of this name in each release.
fn released(name: &str) -> impl Iterator<Item = PathBuf> {
    let releases = files(&repository().join("ci/released")).into_iter();
    releases.filter(|it| it.is_dir()).map(move |release| release.join(name))
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn shaders_compile() {
    for shaders in released("shaders") {
        Folder::new().output(&format!("compile '{}' --check --emit stats", shaders.display()));
    }
    let known: Vec<_> = sassafras_ir::ron::operations().collect();
    for words in released("operations.txt").map(text) {
        assert_eq!(words.split_whitespace().find(|word| !known.contains(word)), None);
    }
}

/// `k.x.saved` has what a run of `k.ron` leaves in `x`.
#[test]
fn inputs_give_the_same_results() {
    let folder = Folder::new();
    for file in released("runs").flat_map(|runs| files(&runs)) {
        match file.file_name().unwrap().to_str().unwrap().split('.').collect::<Vec<_>>()[..] {
            [_, "ron"] => drop(folder.output(&format!("run '{}' --check", file.display()))),
            [stem, name, "saved"] => {
                let shader = file.with_file_name(format!("{stem}.ron"));
                folder.output(&format!("run '{}' --save {name}=now", shader.display()));
                assert!(folder.read("now") == fs::read(&file).unwrap(), "{}", file.display());
            }
            _ => {}
        }
    }
}

#[test]
fn a_layout_is_read() {
    let shader = "@group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() { x = 1; }";
    for layout in released("layout.ron") {
        let line = format!("compile k.wgsl --layout '{}'", layout.display());
        assert!(Folder::new().with("k.wgsl", shader).output(&line).contains("c[0x0][0xc0]"));
    }
}

/// Every key of `old` is in `new`, with a value of the same kind.
#[track_caller]
fn assert_keys_stay(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in old {
                assert_keys_stay(value, new.get(key).unwrap_or_else(|| panic!("{key} is gone")));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.is_empty() || !new.is_empty() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keys_stay(old, new));
        }
        (Value::Number(_), Value::Number(_))
        | (Value::Bool(_), Value::Bool(_))
        | (Value::String(_), Value::String(_))
        | (Value::Null, _) => {}
        _ => panic!("{old} has become {new}"),
    }
}

#[test]
fn json_keeps_its_keys() {
    for release in released("") {
        let compile = |shader: &str, emit| {
            let line = format!("compile '{}' --emit {emit}", release.join(shader).display());
            json_lines(&Folder::new().run(&line).out).remove(0)
        };
        for old in json_lines(&text(release.join("json/stats.json"))) {
            assert_keys_stay(&old, &compile(old["shader"].as_str().unwrap(), "stats"));
        }
        let shaders = ["shaders/table.ron", "runs/skinning.ron", "runs/pbr.ron"];
        let interfaces = json_lines(&text(release.join("json/interface.json")));
        assert_eq!(interfaces.len(), shaders.len());
        for (old, shader) in interfaces.iter().zip(shaders) {
            assert_keys_stay(old, &compile(shader, "interface"));
        }
    }
}

#[test]
fn statistics_are_read_whole() {
    for path in released("json/stats.json") {
        let diff = Folder::new().output(&format!("diff '{0}' '{0}'", path.display()));
        let lines = json_lines(&text(path));
        for key in lines[0].as_object().unwrap().keys().filter(|&it| it != "shader" && it != "sm") {
            let total: f64 = lines.iter().filter_map(|line| line[key].as_f64()).sum();
            let start = [key.clone(), format!("{total:.0}")];
            assert!(
                diff.lines().any(|it| it.split_whitespace().take(2).eq(&start)),
                "{key}\n{diff}"
            );
        }
        assert!(diff.contains("fails on both sides: absent.ron"), "{diff}");
    }
}

/// A line has a subcommand, and then flags, each perhaps with a value that it takes.
#[test]
fn flags_stay() {
    let all = sassafras_cli::Command::augment_subcommands(clap::Command::new("sassafras"));
    for line in released("flags.txt").map(text).collect::<String>().lines() {
        let mut words = line.split(' ');
        let command = all.find_subcommand(words.next().unwrap()).expect(line);
        for word in words {
            let (name, value) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
            let is_named = |flag: &&clap::Arg| match name.strip_prefix("--") {
                Some(long) => flag.get_long() == Some(long),
                None => flag.get_short() == name.chars().nth(1),
            };
            let values = command.get_arguments().find(is_named).expect(word).get_possible_values();
            assert!(
                value.is_none_or(|it| values.iter().any(|known| known.matches(it, false))),
                "{word}"
            );
        }
    }
}

/// The header without its comments, and with one space between any two words.
fn declarations(header: &str) -> String {
    let code = header.split("/*").map(|part| part.split_once("*/").map_or(part, |it| it.1));
    let lines = code.flat_map(str::lines).map(|line| line.split("//").next().unwrap_or_default());
    lines.flat_map(str::split_whitespace).map(|word| format!("{word} ")).collect()
}

/// A struct that starts with its size may gain fields at its end. Nothing else may change.
#[test]
fn the_c_header_only_grows() {
    let now = declarations(&text(repository().join("crates/capi/include/sassafras.h")));
    for header in released("sassafras.h").map(text) {
        let (directives, rest): (Vec<_>, Vec<_>) = (header.lines())
            .filter(|line| !matches!(*line, "extern \"C\" {" | "}"))
            .partition(|line| line.starts_with('#'));
        let rest = rest.join("\n") + "\n";
        let items = rest.split_inclusive(";\n").fold(Vec::<String>::new(), |mut items, part| {
            match items.last_mut().filter(|last| last.contains('{') && !last.contains('}')) {
                Some(open) => *open += part,
                None => items.push(part.into()),
            }
            items
        });
        assert!(items.len() > 20);
        for item in items.iter().map(String::as_str).chain(directives) {
            let fields = item.split_once('}').filter(|_| item.contains("struct_size"));
            let kept = declarations(fields.map_or(item, |it| it.0));
            assert!(now.contains(&kept), "this has changed: {item}");
        }
    }
}
