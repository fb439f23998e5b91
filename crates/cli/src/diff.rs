//! `sassafras diff`: what a change of the compiler, of its options or of the shaders helped and hurt.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Parser;
use comfy_table::{CellAlignment, Table, presets};

use crate::failure::{Failure, catch, printable};
use crate::settings::OneTarget;
use crate::shaders::{self, Listed};
use crate::source::Source;
use crate::statistics::{FIGURES, Line, Stored};
use crate::{batch, files};

/// The only figure of which more is better.
const WARPS: &str = "warps_per_sm";
/// It differs from run to run, so no single shader counts as helped or hurt.
const TIME: &str = "compile_us";

#[derive(clap::Args)]
pub struct Args {
    /// How many of the most hurt shaders to list for each figure
    #[arg(long, value_name = "N", default_value_t = 5)]
    worst: usize,
    /// A statistics file; or with shaders, flags in one argument, as in '--max-regs 32' or ''
    #[arg(allow_hyphen_values = true)]
    before: String,
    /// The same, to compare with that
    #[arg(allow_hyphen_values = true)]
    after: String,
    /// Shaders or folders, to compile under both sets of flags
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct OptionSet {
    #[command(flatten)]
    flags: OneTarget,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let shaders = shaders::list(&args.files)?;
    let side =
        |text: &String| if shaders.is_empty() { read(text) } else { compile(text, &shaders) };
    files::print(&report(&side(&args.before)?, &side(&args.after)?, args.worst))
}

fn read(path: &str) -> Result<Vec<Stored>, Failure> {
    if path.is_empty() || path.starts_with("--") {
        let failure = Failure::arguments("two sets of flags need shaders to compile");
        return Err(failure.with_help(Some("name files or folders after them")));
    }
    Stored::read_all(Path::new(path))
}

fn compile(flags: &str, shaders: &[Listed]) -> Result<Vec<Stored>, Failure> {
    let refuse = |cause: &str| Failure::arguments(format!("in the flags `{flags}`: {cause}"));
    let words = shlex::split(flags).ok_or_else(|| refuse("a quote is not closed"))?;
    let set = OptionSet::try_parse_from(words).map_err(|error| {
        refuse(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    let OneTarget { sm, settings, reading } = &set.flags;
    let (reader, sm) = (reading.reader()?, sm.unwrap_or_default());
    let line = |Listed { path, .. }: &Listed| match catch(|| {
        Line::measure(&Source::read_shader(path)?, &reader, settings, sm)
    }) {
        Ok(line) => Ok(line.into()),
        Err(failure) if failure.ends_command() => Err(failure),
        Err(failure) => Ok(Line::failed(path, None, &failure).into()),
    };
    batch::in_order(shaders, None, line, |lines| lines.collect())?
}

/// Each shader's line. Where either side has several SMs, those are told apart.
fn by_name(sides: [&[Stored]; 2]) -> [BTreeMap<String, &Stored>; 2] {
    let sms = |lines: &[Stored]| lines.iter().filter_map(|it| it.sm).collect::<HashSet<_>>().len();
    let has_several = sides.iter().any(|lines| sms(lines) > 1);
    let name = |line: &Stored| match line.sm.filter(|_| has_several) {
        Some(sm) => format!("{} (SM{sm})", printable(&line.shader)),
        None => printable(&line.shader),
    };
    sides.map(|lines| lines.iter().map(|line| (name(line), line)).collect())
}

fn report(before: &[Stored], after: &[Stored], worst: usize) -> String {
    let [before, after] = by_name([before, after]);
    let both = before.iter().filter_map(|(name, old)| Some((&**name, [*old, *after.get(name)?])));
    let (compiled, failed): (Vec<_>, Vec<_>) =
        both.partition(|(_, pair)| pair.iter().all(|it| it.error.is_none()));

    let (mut table, mut details) = (Table::new(), String::new());
    table
        .load_preset(presets::NOTHING)
        .set_header(["", "before", "after", "change", "helped", "hurt"]);
    for &(figure, value) in FIGURES {
        let changes = compiled
            .iter()
            .filter_map(|&(name, [old, new])| Some((name, value(old)?, value(new)?)));
        let changes = Changes { figure, all: changes.collect() };
        table.add_rows((!changes.all.is_empty()).then(|| changes.row()));
        changes.list_worst(worst, &mut details);
    }
    table
        .column_iter_mut()
        .skip(1)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    for (name, [old, new]) in failed {
        _ = match (&old.error, &new.error) {
            (Some(_), Some(error)) => {
                write!(details, "\nfails on both sides: {name}: {}", printable(error))
            }
            (_, Some(error)) => write!(details, "\nfails only after: {name}: {}", printable(error)),
            _ => write!(details, "\nfails only before: {name}"),
        };
    }
    for (side, own, other) in [("before", &before, &after), ("after", &after, &before)] {
        let mut alone = own.keys().filter(|name| !other.contains_key(*name));
        if let Some(first) = alone.next() {
            _ = write!(details, "\nonly {side}: {}, such as {first}", 1 + alone.count());
        }
    }
    let text = format!(
        "shaders that compile on both sides: {}\n\n{}\n{details}",
        compiled.len(),
        table.trim_fmt()
    );
    text.trim_end().to_owned() + "\n"
}

/// One figure of each shader, before and after.
struct Changes<'a> {
    figure: &'a str,
    all: Vec<(&'a str, f64, f64)>,
}

impl Changes<'_> {
    /// Above 1 if the change hurts.
    fn harm(&self, old: f64, new: f64) -> f64 {
        if self.figure == WARPS { (old + 1.0) / (new + 1.0) } else { (new + 1.0) / (old + 1.0) }
    }

    fn row(&self) -> [String; 6] {
        let (old, new) =
            self.all.iter().fold((0.0, 0.0), |(a, b), (_, old, new)| (a + old, b + new));
        let count = |side| match self.figure {
            TIME => String::new(),
            _ => self
                .all
                .iter()
                .filter(|it| self.harm(it.1, it.2).total_cmp(&1.0) == side)
                .count()
                .to_string(),
        };
        let [helped, hurt] = [std::cmp::Ordering::Less, std::cmp::Ordering::Greater].map(count);
        [
            self.figure.into(),
            format!("{old:.0}"),
            format!("{new:.0}"),
            change(old, new),
            helped,
            hurt,
        ]
    }

    fn list_worst(&self, most: usize, out: &mut String) {
        let is_hurt = |it: &&(&str, f64, f64)| self.figure != TIME && self.harm(it.1, it.2) > 1.0;
        let mut hurt: Vec<_> = self.all.iter().filter(is_hurt).collect();
        hurt.sort_by(|a, b| self.harm(b.1, b.2).total_cmp(&self.harm(a.1, a.2)));
        for (at, &(name, old, new)) in hurt.into_iter().take(most).enumerate() {
            if at == 0 {
                _ = writeln!(out, "\nmost hurt in {}:", self.figure);
            }
            _ = writeln!(out, "  {old:>8} -> {new:<8} {:>9}  {name}", change(old, new));
        }
    }
}

fn change(old: f64, new: f64) -> String {
    match old {
        _ if old == new => "0%".into(),
        0.0 => "new".into(),
        _ => format!("{:+.1}%", 100.0 * (new / old - 1.0)),
    }
}
