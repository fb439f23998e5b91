//! Instructions that know their lane or read another's.

use sassafras_isa::{Mod, special};
use sassafras_sm::WARP_LANES;

use super::Step;
use crate::fault::Checked;
use crate::row::{Lanes, Row, each, lanes_where};

impl Step<'_> {
    /// `value` in every lane, or poison if `inputs` is in any lane that runs.
    fn gathered(&self, inputs: &Row, value: u32) -> Row {
        if inputs.poison & self.lanes == 0 { Row::splat(value) } else { Row::POISON }
    }

    /// The lanes of the quads that do not run whole. Without `.NDV`, hardware gives them no derivative.
    pub(super) fn broken_quads(&self) -> Lanes {
        lanes_where(|lane| self.lanes >> (lane & !3) & 0xf != 0xf && !self.has(Mod::Ndv))
    }

    fn system_value(&self, selector: u32) -> Checked<Row> {
        let [width, height, _] = self.launch.workgroup_size;
        let thread = |lane| self.threads.warp * WARP_LANES + lane as u32;
        let below = |lane: usize| Lanes::MAX.unbounded_shr(WARP_LANES - lane as u32);
        Ok(match selector {
            special::LANE_ID => Row::from_fn(|lane| lane as u32),
            special::THREAD_KILL => Row::from_fn(|lane| self.threads.helpers >> lane & 1),
            special::TID_X => Row::from_fn(|lane| thread(lane) % width),
            special::TID_Y => Row::from_fn(|lane| thread(lane) / width % height),
            special::TID_Z => Row::from_fn(|lane| thread(lane) / width / height),
            special::CTAID_X => Row::splat(self.threads.workgroup[0]),
            special::CTAID_Y => Row::splat(self.threads.workgroup[1]),
            special::CTAID_Z => Row::splat(self.threads.workgroup[2]),
            special::EQ_MASK => Row::from_fn(|lane| 1 << lane),
            special::LT_MASK => Row::from_fn(below),
            special::LE_MASK => Row::from_fn(|lane| below(lane + 1)),
            special::GT_MASK => Row::from_fn(|lane| !below(lane + 1)),
            special::GE_MASK => Row::from_fn(|lane| !below(lane)),
            special::CLUSTER_CTA_ID | special::ZERO => Row::splat(0),
            _ => return self.illegal("the simulator lacks this system register"),
        })
    }

    pub(super) fn s2r(&mut self) -> Checked {
        let value = self.system_value(self.immediate(0)?)?;
        self.write_words(0, &[value, Row::splat(0)][..self.size().words()])
    }

    /// Which lane hardware reads is not known, so the lanes must agree.
    pub(super) fn r2ur(&mut self) -> Checked {
        let source = self.source(0)?;
        let first = source.values[self.lanes.trailing_zeros() as usize];
        let is_uniform = each(self.lanes).all(|lane| source.get(lane) == Some(first));
        self.write(0, if is_uniform { Row::splat(first) } else { Row::POISON })
    }

    pub(super) fn vote(&mut self) -> Checked {
        let condition = self.predicate(0)?;
        let ballot = condition.nonzero() & self.lanes;
        let (all, any) = (ballot == self.lanes, ballot != 0);
        let verdict = self.required(&[(Mod::All, all), (Mod::Any, any), (Mod::Eq, all || !any)])?;
        self.write(0, self.gathered(&condition, ballot))?;
        self.write(1, self.gathered(&condition, verdict.into()))
    }

    pub(super) fn match_any(&mut self) -> Checked {
        let data = self.source(0)?;
        let same =
            Row::map([&data], |[own]| lanes_where(|lane| data.values[lane] == own) & self.lanes);
        self.write(0, same.poisoned_in(self.gathered(&data, 0).poison))
    }

    pub(super) fn redux(&mut self) -> Checked {
        let (data, operation) = (self.source(0)?, self.combiner()?);
        let total = each(self.lanes).map(|lane| data.values[lane].into()).reduce(operation);
        self.write(0, self.gathered(&data, total.unwrap_or(0) as u32))
    }

    pub(super) fn shfl(&mut self) -> Checked {
        let (data, operand, clamp) = (self.source(0)?, self.source(1)?, self.source(2)?);
        let modes = [Mod::Idx, Mod::Up, Mod::Down, Mod::Bfly].map(|mode| (mode, mode));
        let (mode, own) = (self.required(&modes)?, self.system_value(special::LANE_ID)?);
        let [from, in_range] = Row::map_many([&own, &operand, &clamp], |inputs| {
            let [own, operand, clamp] = inputs.map(|bits| bits as i32);
            let (operand, segment) = (operand & 31, clamp >> 8 & 31);
            let bound = own & segment | clamp & 31 & !segment;
            let from = match mode {
                Mod::Up => own - operand,
                Mod::Down => own + operand,
                Mod::Bfly => own ^ operand,
                _ => own & segment | operand & !segment,
            };
            let in_range = if mode == Mod::Up { from >= bound } else { from <= bound };
            [if in_range { from } else { own } as u32, in_range.into()]
        });
        let (data, mut value) = (data.poisoned_in(data.poison | !self.lanes), Row::POISON);
        for lane in each(self.lanes) {
            value.set(lane, from.get(lane).and_then(|from| data.get(from as usize)));
        }
        self.write(0, value)?;
        self.write(1, in_range)
    }
}
