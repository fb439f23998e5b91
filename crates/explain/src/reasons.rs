//! Why each spill, reload and copy is in the code.

use sassafras_ir::{Block, Constraint, Inst, Op, Place, Source, Value};
use sassafras_sm::{RESERVED_GPRS, RegFile};
use serde::Serialize;

use crate::pressure::Point;
use crate::stages::{Maker, Stages, mnemonic};
use crate::{Report, counted, noun};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Spill,
    Reload,
    Copy,
}

#[derive(Serialize)]
pub(crate) struct Reason {
    kind: Kind,
    text: String,
}

/// An instruction of allocated code, with what is around it.
pub(crate) struct Site<'a> {
    pub stages: &'a Stages,
    pub inst: &'a Inst,
    /// The values that it writes.
    pub values: Vec<Value>,
    /// The first instruction from here on that is no move.
    pub next: &'a Inst,
}

pub(crate) fn is_move(stages: &Stages, inst: &Inst) -> bool {
    matches!(inst.op, Op::Copy | Op::Swap | Op::PackBit(_) | Op::TestBit(_))
        || inst.recomputable && stages.maker(inst) == Maker::Spilling
}

impl Report<'_> {
    /// `None` for an instruction that does the shader's own work.
    pub(crate) fn reason(&self, site: &Site) -> Option<Reason> {
        let Site { stages, inst, .. } = *site;
        if !is_move(stages, inst) {
            return None;
        }
        let to = stages.allocated.results(inst).first()?.source.place()?;
        let from = stages.allocated.sources(inst).last()?.source.place();
        let (what, maker) = (site.subject(), stages.maker(inst));
        let (kind, text) = match (from.map(|from| from.file), to.file) {
            _ if maker == Maker::Selection => (Kind::Copy, selected(&what, from, to)),
            (_, RegFile::Mem) => {
                (Kind::Spill, self.shortage(site, format!("Stores {what} in {to}")))
            }
            (Some(RegFile::Mem), _) => (
                Kind::Reload,
                self.shortage(site, format!("Reloads {what} {}", self.purpose(site))),
            ),
            (Some(from), file) if maker == Maker::Spilling && from < file => {
                (Kind::Spill, self.shortage(site, format!("Keeps {what} in {to}")))
            }
            (Some(from), file) if maker == Maker::Spilling && from > file => (
                Kind::Reload,
                self.shortage(site, format!("Brings {what} back {}", self.purpose(site))),
            ),
            (from, _) if maker == Maker::Spilling && (from.is_none() || inst.recomputable) => {
                let action =
                    format!("Computes {what} again {}, in place of a reload", self.purpose(site));
                (Kind::Reload, self.shortage(site, action))
            }
            _ => (Kind::Copy, self.placed(site, to, from.is_some())),
        };
        Some(Reason { kind, text })
    }

    fn purpose(&self, site: &Site) -> String {
        match site.next.op {
            Op::Jump(target) => format!("on the way to {}", site.stages.block_name(target)),
            _ => format!("for {}", self.instruction(site.next)),
        }
    }

    fn instruction(&self, inst: &Inst) -> String {
        let at = inst.pos.map(|pos| format!(" at {}", self.position(pos)));
        format!("the {}{}", mnemonic(inst.op), at.unwrap_or_default())
    }

    /// An instruction with its block and its loops.
    pub(crate) fn place(&self, stages: &Stages, point: Point) -> String {
        let inst = &stages.constrained.blocks[point.block].insts[point.index];
        format!("{}, in {}", self.instruction(inst), nested(stages, point.block))
    }

    /// How many registers of a file can hold values.
    pub(crate) fn limit(&self, file: RegFile) -> u32 {
        let (stats, launch) = (self.compiled.stats(), self.compiled.launch());
        let has_slots = stats.local_bytes > 0 || launch.shader.resources.shared_slots.is_some();
        let stack_pointer = u32::from(has_slots && launch.abi.stack_top.is_some());
        match file {
            RegFile::R => stats.gprs - RESERVED_GPRS - stack_pointer,
            RegFile::UR => self
                .compiled
                .sm()
                .registers(file)
                .saturating_sub(launch.abi.reserved_uniforms.into()),
            _ => self.compiled.sm().registers(file),
        }
    }

    /// `action`, and where the value's register is needed for others.
    fn shortage(&self, site: &Site, action: String) -> String {
        let stages = site.stages;
        let worst = site.values.iter().find_map(|&it| Some((it, stages.pressure.worst_for(it)?)));
        let Some((value, (count, point))) = worst else {
            return format!("{action}: no register is free to hold it here.");
        };
        let (file, place) = (stages.constrained.file(value), self.place(stages, point));
        let (needed, limit) = (counted(count, noun(file)), self.limit(file));
        match count > limit {
            true => format!("{action}. It is live at {place}, which needs {needed} of {limit}."),
            false => format!(
                "{action}. It is live at {place}, where values take {needed} of {limit}; \
                 results and the spills of other files need the rest."
            ),
        }
    }

    /// A copy that gives an instruction or a block its registers.
    fn placed(&self, site: &Site, to: Place, is_from_register: bool) -> String {
        let (what, next) = (site.subject(), site.next);
        let verb = match site.inst.op {
            Op::Swap => "Swaps",
            _ if is_from_register => "Moves",
            _ => "Loads",
        };
        if let Op::Jump(target) = next.op {
            let target = site.stages.block_name(target);
            return format!(
                "{verb} {what}: every edge into {target} must bring each value in the same register."
            );
        }
        let (user, sources) = (self.instruction(next), site.stages.allocated.sources(next));
        let position = sources.iter().position(|source| source.source == Source::Place(to));
        let leader = position.and_then(|at| sources[..=at].iter().rfind(|source| source.width > 0));
        let cause = match leader.map(|leader| (leader.constraint, leader.width)) {
            Some((Constraint::Fixed(_), _)) => format!("{user} takes it in {to} and nowhere else"),
            Some((Constraint::Tied(_), _)) => {
                format!("{user} overwrites {to} only where its guard holds")
            }
            Some((_, width @ 2..)) => {
                format!("{user} reads {width} neighbouring, aligned registers")
            }
            _ if matches!(next.op, Op::Call(_)) => {
                format!("{user} overwrites the register that it was in")
            }
            _ => format!("{user} needs its old register, for a vector or a fixed operand"),
        };
        format!("{verb} {what}: {cause}.")
    }
}

impl Site<'_> {
    fn subject(&self) -> String {
        let label = |&value: &Value| {
            format!("`{}`", self.stages.values.label(&self.stages.constrained, value))
        };
        let labels: Vec<String> = self.values.iter().map(label).collect();
        if labels.is_empty() { "a value".into() } else { labels.join(", ") }
    }
}

fn selected(what: &str, from: Option<Place>, to: Place) -> String {
    match from {
        Some(from) => {
            format!("Copies {what} from a {}: its user needs a {}.", noun(from.file), noun(to.file))
        }
        None => format!("Loads the constant {what}: its user has no slot left for one."),
    }
}

/// A block's name, and how deep in loops it is.
pub(crate) fn nested(stages: &Stages, block: Block) -> String {
    match stages.flow.loops.depth(block) {
        0 => stages.block_name(block),
        depth => format!("{}, {} deep", stages.block_name(block), counted(depth, "loop")),
    }
}
