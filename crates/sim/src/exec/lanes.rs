//! Instructions that know their lane or read another's.

use sassafras_isa::{Mod, special};
use sassafras_sm::WARP_LANES;

use super::vector::specialized;
use super::{Planner, Step, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::row::{LANES, Lanes, Row, each, lanes_where, mask};

impl Step<'_> {
    /// `result`, or poison if `inputs` is in any lane that runs.
    #[inline(always)]
    fn gathered(&self, inputs: Value, result: Row) -> Row {
        result.poisoned_in(mask(self[inputs].poison & self.lanes != 0))
    }

    /// The lanes of the quads that do not run whole. Without `.NDV`, hardware gives them no derivative.
    pub(super) fn broken_quads(&self) -> Lanes {
        lanes_where(|lane| self.lanes >> (lane & !3) & 0xf != 0xf) & mask(!self.has(Mod::Ndv))
    }
}

/// The lane that each reads in a shuffle, and whether that was in range.
#[inline(always)]
fn shuffle_source(mode: Mod, [own, operand, clamp]: [u32; 3]) -> [u32; 2] {
    let (own, operand, clamp) = (own as i32, operand as i32 & 31, clamp as i32);
    let segment = clamp >> 8 & 31;
    let bound = own & segment | clamp & 31 & !segment;
    let from = match mode {
        Mod::Up => own - operand,
        Mod::Down => own + operand,
        Mod::Bfly => own ^ operand,
        _ => own & segment | operand & !segment,
    };
    let in_range = if mode == Mod::Up { from >= bound } else { from <= bound };
    [if in_range { from } else { own } as u32, in_range.into()]
}

impl Planner<'_> {
    fn system_value(&mut self, selector: u32) -> Checked<Value> {
        let below = |lane: usize| Lanes::MAX.unbounded_shr(WARP_LANES - lane as u32);
        let mut varying = |value: fn(&Step, usize) -> Row, axis| {
            Ok(self.compute(move |step| Ok([value(step, axis)]))[0])
        };
        let position = |step: &Step, axis: usize| step.threads.positions[axis];
        let workgroup = |step: &Step, axis: usize| Row::splat(step.threads.workgroup[axis]);
        let row = match selector {
            special::THREAD_KILL => {
                return varying(|step, _| Row::from_fn(|lane| step.threads.helpers >> lane & 1), 0);
            }
            special::TID_X => return varying(position, 0),
            special::TID_Y => return varying(position, 1),
            special::TID_Z => return varying(position, 2),
            special::CTAID_X => return varying(workgroup, 0),
            special::CTAID_Y => return varying(workgroup, 1),
            special::CTAID_Z => return varying(workgroup, 2),
            special::LANE_ID => Row::from_fn(|lane| lane as u32),
            special::EQ_MASK => Row::from_fn(|lane| 1 << lane),
            special::LT_MASK => Row::from_fn(below),
            special::LE_MASK => Row::from_fn(|lane| below(lane + 1)),
            special::GT_MASK => Row::from_fn(|lane| !below(lane + 1)),
            special::GE_MASK => Row::from_fn(|lane| !below(lane)),
            special::CLUSTER_CTA_ID | special::ZERO => return Ok(self.constant(0)),
            _ => return self.illegal("the simulator lacks this system register"),
        };
        Ok(self.compute(move |_| Ok([row]))[0])
    }

    pub(super) fn s2r(&mut self) -> Checked {
        let words = [self.system_value(self.immediate(0)?)?, self.constant(0)];
        self.write_words(0, &words[..self.size().words()])
    }

    /// Which lane hardware reads is not known, so the lanes must agree.
    pub(super) fn r2ur(&mut self) -> Checked {
        let source = self.source(0)?;
        let [value] = self.compute(
            #[inline(always)]
            move |step| {
                let row = &step[source];
                let first = row.values[step.lanes.trailing_zeros() as usize];
                let others = !row.equal_to(first) | row.poison;
                Ok([Row::splat(first).poisoned_in(mask(others & step.lanes != 0))])
            },
        );
        self.write(0, value)
    }

    pub(super) fn vote(&mut self) -> Checked {
        let condition = self.predicate(0)?;
        let [if_all, if_some, if_none] =
            self.required(&[(Mod::All, [1, 0, 0]), (Mod::Any, [1, 1, 0]), (Mod::Eq, [1, 0, 1])])?;
        let [ballot, verdict] = self.compute(
            #[inline(always)]
            move |step| {
                let ballot = step[condition].nonzero() & step.lanes;
                let verdict = match ballot {
                    0 => if_none,
                    _ if ballot == step.lanes => if_all,
                    _ => if_some,
                };
                Ok([ballot, verdict].map(|it| step.gathered(condition, Row::splat(it))))
            },
        );
        self.write(0, ballot)?;
        self.write(1, verdict)
    }

    pub(super) fn match_any(&mut self) -> Checked {
        let data = self.source(0)?;
        let [same] = self.compute(move |step| {
            let row = &step[data];
            let same = |own: usize| row.equal_to(row.values[own]) & step.lanes;
            Ok([step.gathered(data, Row::from_fn(same))])
        });
        self.write(0, same)
    }

    pub(super) fn redux(&mut self) -> Checked {
        let (data, operation) = (self.source(0)?, self.combiner()?);
        let [total] = self.compute(move |step| {
            let values = each(step.lanes).map(|lane| step[data].values[lane].into());
            Ok([step.gathered(data, Row::splat(values.reduce(&operation).unwrap_or(0) as u32))])
        });
        self.write(0, total)
    }

    pub(super) fn shfl(&mut self) -> Checked {
        let (data, operand, clamp) = (self.source(0)?, self.source(1)?, self.source(2)?);
        let mode = self.required(&[Mod::Idx, Mod::Up, Mod::Down, Mod::Bfly].map(|it| (it, it)))?;
        let is_strict = self.is_strict;
        let [value, in_range] = specialized!(mode in [Mod::Idx, Mod::Bfly] => {
            self.compute(#[inline(always)] move |step| {
                let inputs = [&Row::from_fn(|lane| lane as u32), &step[operand], &step[clamp]];
                let [from, in_range] = Row::map(inputs, &|words| shuffle_source(mode(), words));
                let (data, from_lane) = (&step[data], |lane| from.values[lane] as usize % LANES);
                let mut value = Row::from_fn(|lane| data.values[from_lane(lane)]);
                if is_strict {
                    let absent = data.poison | !step.lanes;
                    value.poison = from.poison | lanes_where(|it| absent >> from_lane(it) & 1 == 1);
                }
                Ok([value, in_range])
            })
        });
        self.write(0, value)?;
        self.write(1, in_range)
    }
}
