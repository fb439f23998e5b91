//! The short form of a report: the peak, what is live there, and what other budgets would give.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sassafras::Stats;
use sassafras_ir::{Op, Value};
use sassafras_regalloc::Event;
use sassafras_sm::{MAX_GPRS, RESERVED_GPRS, RegFile, gpr_cap};

use crate::pressure::Point;
use crate::reasons::nested;
use crate::stages::{Stages, mnemonic};
use crate::values::Definition;
use crate::{FILES, Report, counted, noun};

/// The most groups of live values, and the most characters of a source line, that are shown.
const MAX_GROUPS: usize = 12;
const MAX_LINE_CHARS: usize = 160;
/// Every shader can be compiled with this many registers.
const LEAST_BUDGET: u32 = 20;

impl Report<'_> {
    /// Lines of plain text. Nothing from the shader can break one, or steer a terminal.
    pub fn summary(&self) -> String {
        let parts = [self.totals(), self.peak_lines(), self.other_files(), self.occupancy()];
        let parts = parts.iter().filter(|lines| !lines.is_empty()).map(|lines| {
            lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect::<String>()
        });
        parts.collect::<Vec<_>>().join("\n")
    }

    fn totals(&self) -> Vec<String> {
        let stats = self.compiled.stats();
        let is_shared = self.compiled.launch().shader.resources.shared_slots.is_some();
        let spills = match stats.spill_stores + stats.spill_loads {
            0 => "Nothing is spilled to memory.".into(),
            _ => format!(
                "{}, in {} memory.",
                spills(stats),
                if is_shared { "shared" } else { "local" }
            ),
        };
        let (path, sm) = (self.input.path, self.compiled.sm());
        let (instructions, warps) =
            (counted(stats.instructions, "instruction"), counted(stats.warps_per_sm, "warp"));
        vec![
            format!("{path} on {sm}: {instructions}, {} registers, {warps} resident.", stats.gprs),
            spills,
        ]
    }

    /// Where a file is fullest. Of equal points it is the first of the hottest.
    pub(crate) fn peak(&self, file: RegFile) -> (u32, &Stages, Point) {
        let points = self.functions.iter().flat_map(|stages| {
            stages.pressure.of_file(file).map(move |(count, point)| (count, stages, point))
        });
        let key = |&(count, stages, point): &(u32, &Stages, Point)| {
            Reverse((count, stages.frequencies.of(point.block).to_bits()))
        };
        points.min_by_key(key).expect("a shader has an instruction")
    }

    fn peak_lines(&self) -> Vec<String> {
        let (count, stages, point) = self.peak(RegFile::R);
        let (function, limit) = (&stages.constrained, self.limit(RegFile::R));
        let over =
            if count > limit { format!(", and {limit} can hold values") } else { String::new() };
        let place = self.place(stages, point);
        let mut lines = vec![format!(
            "The peak is {}{over}. It is at {place}.",
            counted(count, noun(RegFile::R))
        )];
        lines.extend(function.blocks[point.block].insts[point.index].pos.and_then(|pos| {
            let line =
                self.sources().nth(pos.file.into())?.1?.lines().nth(pos.line.get() as usize - 1)?;
            Some(format!(
                "  {} | {}",
                pos.line,
                line.trim().chars().take(MAX_LINE_CHARS).collect::<String>()
            ))
        }));

        let mut groups: BTreeMap<String, u32> = BTreeMap::new();
        let live = stages.pressure.live_at(function, point);
        for value in live.into_iter().filter(|&value| function.file(value) == RegFile::R) {
            *groups.entry(self.group(stages, value)).or_default() += 1;
        }
        let clobbered = count - groups.values().sum::<u32>();
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.extend((clobbered > 0).then(|| ("overwritten by the callee".into(), clobbered)));
        groups.sort_by_key(|&(_, count)| Reverse(count));
        let rest: u32 = groups.iter().skip(MAX_GROUPS).map(|(_, count)| count).sum();
        groups.truncate(MAX_GROUPS);
        groups.extend((rest > 0).then(|| ("others".into(), rest)));
        lines.extend((count > 0).then(|| "Live there:".into()));
        lines.extend(groups.iter().map(|(group, count)| format!("{count:>6}  {group}")));
        lines
    }

    /// What a value has in common with its like: its name without an index, or else what makes it.
    fn group(&self, stages: &Stages, value: Value) -> String {
        let name = stages.values.name(&stages.constrained, value);
        let name =
            name.map(|name| format!("`{}`", name.split(['[', '.', '#']).next().unwrap_or(name)));
        let origin = match stages.values.definition(value) {
            Some(Definition::Param(block)) if stages.flow.loops.headed_by(block).is_some() => {
                format!("carried round the loop at {}", nested(stages, block))
            }
            Some(Definition::Param(block)) => {
                format!("set on the paths into {}", nested(stages, block))
            }
            Some(Definition::Inst(block, inst)) => {
                let maker = match inst.op {
                    _ if name.is_some() => "computed".into(),
                    Op::Copy => "constants and copies".into(),
                    op => format!("results of {}", mnemonic(op)),
                };
                match inst.pos {
                    Some(pos) => format!("{maker} at {}", self.position(pos)),
                    None => format!("{maker} in {}", nested(stages, block)),
                }
            }
            None => "undefined".into(),
        };
        name.map_or(origin.clone(), |name| format!("{name}, {origin}"))
    }

    fn other_files(&self) -> Vec<String> {
        let line = |&file: &RegFile| {
            let ((count, stages, point), limit) = (self.peak(file), self.limit(file));
            (count > limit).then(|| {
                let (needed, place) = (counted(count, noun(file)), self.place(stages, point));
                format!(
                    "{needed} of {limit} are needed at {place}. The rest are kept in another file."
                )
            })
        };
        FILES[1..].iter().filter_map(line).collect()
    }

    /// The resident warps under a register count, with no spills in shared memory.
    pub(crate) fn warps(&self, gprs: u32) -> u32 {
        let shader = self.compiled.launch().shader;
        let own_bytes = shader.resources.shared_slots.unwrap_or(shader.shared.bytes());
        self.compiled.sm().resident_warps(gprs, shader.stage.threads(), own_bytes)
    }

    fn occupancy(&self) -> Vec<String> {
        let (stats, threads) = (self.compiled.stats(), self.ir().stage.threads());
        let (sm, warps) = (self.compiled.sm(), stats.warps_per_sm);
        let next_step = (LEAST_BUDGET..stats.gprs).rfind(|&gprs| self.warps(gprs) > warps);
        let mut lines = vec![match threads {
            _ if next_step.is_some() => "Registers limit the resident warps.".into(),
            _ if sm.resident_warps(1, threads, 0) > self.warps(1) => {
                format!(
                    "Shared memory limits the resident warps: each workgroup has {} bytes.",
                    stats.shared_bytes
                )
            }
            Some(threads) if sm.resident_warps(1, None, 0) > warps => {
                format!(
                    "The workgroup's size limits the resident warps: it has {}.",
                    counted(threads, "thread")
                )
            }
            _ => format!("{sm} holds no more warps than that."),
        }];
        if self.compiled.tally()[Event::BudgetLowered] > 0 {
            lines.push(
                "The compiler chose this budget: the warps that it adds seemed worth its cost."
                    .into(),
            );
        }
        lines.extend(next_step.and_then(|gprs| self.alternative(gprs)));
        if stats.spill_stores + stats.spill_loads > 0 {
            let cap = threads.map_or(MAX_GPRS, gpr_cap);
            let enough = self.peak(RegFile::R).0.max(stats.gprs) + RESERVED_GPRS + 1;
            lines.extend(match stats.gprs.next_multiple_of(8).min(MAX_GPRS) < cap {
                true => self.alternative(enough.next_multiple_of(8).min(cap)),
                false if cap < MAX_GPRS => Some(format!(
                    "A workgroup of this size leaves each thread {cap} registers. Make it smaller, or keep fewer values live."
                )),
                false => Some("No thread can have more registers. Keep fewer values live.".into()),
            });
        }
        lines
    }

    /// What compiling with another budget really gives.
    fn alternative(&self, gprs: u32) -> Option<String> {
        let other = *self.with_budget(gprs)?.stats();
        let change = 100.0 * (other.cycles as f64 / self.compiled.stats().cycles as f64 - 1.0);
        let (warps, spills) = (counted(other.warps_per_sm, "warp"), spills(&other));
        Some(format!(
            "  --max-regs {gprs} gives {warps}, {spills}, and {change:+.0}% estimated cycles for each warp."
        ))
    }
}

fn spills(stats: &Stats) -> String {
    match stats.spill_stores + stats.spill_loads {
        0 => "no spills".into(),
        _ => format!(
            "{} and {}",
            counted(stats.spill_stores, "spill store"),
            counted(stats.spill_loads, "reload")
        ),
    }
}
