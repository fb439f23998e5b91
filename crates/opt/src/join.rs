//! Joins the neighbouring accesses of a block into wider ones, where their alignment is known.
//!
//! Accesses with one base and one guard form a group until something gets between them that they
//! may not pass. A group is then cut, by address, into aligned runs of 2 to 16 bytes. A run of loads
//! goes where its first was, and a run of stores where its last was.

use arrayvec::ArrayVec;
use sassafras_ir::Arith::*;
use sassafras_ir::{
    Access, Arith, Block, Function, Inst, Narrow, Op, Operand, Source, Type, Value,
};

use crate::emitter::ABSENT;
use crate::graph::{append_alias, append_arith};
use crate::pressure::is_bank_operand;
use crate::unit::{Span, Unit, components};

/// The groups that are open at once, and the accesses in each.
const MAX_GROUPS: usize = 16;
const MAX_MEMBERS: usize = 64;

#[derive(Clone, Copy)]
struct Member {
    /// Its position in the block.
    index: usize,
    inst: Inst,
    span: Span,
    guard: Option<Source>,
}

impl Member {
    fn is_store(&self) -> bool {
        matches!(self.inst.op, Op::Store(_))
    }

    fn goes_with(&self, other: &Self) -> bool {
        let key = |it: &Self| {
            let Access { space, sharing, alias_set, .. } = it.span.access;
            (it.span.base, it.guard, it.is_store(), space, sharing, alias_set)
        };
        key(self) == key(other)
    }

    /// The base is a multiple of 2 to this power. An access is aligned to its size, which tells some.
    fn base_alignment(&self) -> u32 {
        let own = self.span.bytes.next_power_of_two().ilog2();
        own.min(self.span.access.offset.trailing_zeros()).max(self.span.access.align_log2.into())
    }
}

/// Gives whether casts were added. No access moves past more than `reach` instructions.
pub(crate) fn join(function: &mut Function, reach: usize) -> bool {
    let values = function.values.len();
    for block in function.blocks.ids() {
        let runs = find_runs(function, block, reach);
        if !runs.is_empty() {
            rewrite(function, block, &runs);
        }
    }
    function.values.len() > values
}

fn member(function: &Function, index: usize, inst: &Inst) -> Option<Member> {
    let span = Span::of(function, inst).filter(|span| !span.access.sharing.is_ordered())?;
    let guard = function.guard(inst);
    let keeps_nothing =
        guard.is_none_or(|(_, kept)| kept.iter().all(|it| matches!(it.source, Source::Undef(_))));
    let can_join = match inst.op {
        Op::Load(_) => keeps_nothing && !is_bank_operand(function, inst),
        // Putting bytes together costs more than storing them.
        Op::Store(access) => access.narrow.is_none(),
        _ => false,
    };
    can_join.then_some(Member { index, inst: *inst, span, guard: guard.map(|(it, _)| it.source) })
}

/// Whether a group must end before `inst`: later loads would rise past it, or its stores sink past it.
fn blocks(function: &Function, inst: &Inst, group: &[Member]) -> bool {
    let first = &group[0];
    let plain = Span::of(function, inst)
        .filter(|span| !span.access.sharing.is_ordered() && !matches!(inst.op, Op::Atomic(..)));
    match plain {
        _ if first.span.access.is_invariant() => false,
        Some(span) if first.is_store() => {
            !span.access.is_invariant() && group.iter().any(|member| member.span.may_overlap(span))
        }
        Some(span) => inst.op.changes_state() && span.access.may_alias(first.span.access),
        None => inst.op.has_effects() || first.is_store() && inst.op.reads_state(),
    }
}

fn find_runs(function: &Function, block: Block, reach: usize) -> Vec<Vec<Member>> {
    let (mut groups, mut runs) = (Vec::<Vec<Member>>::new(), Vec::new());
    let insts = function.blocks[block].insts.iter().enumerate();
    for (index, inst) in insts.filter(|(_, inst)| !matches!(inst.op, Op::Arith(_))) {
        let ends = |group: &mut Vec<Member>| {
            let last = &group[group.len() - 1];
            index - last.index > reach
                || group.len() == MAX_MEMBERS
                || blocks(function, inst, group)
        };
        groups.extract_if(.., ends).for_each(|group| cut(group, reach, &mut runs));
        let Some(member) = member(function, index, inst) else { continue };
        if let Some(group) = groups.iter_mut().find(|group| group[0].goes_with(&member)) {
            group.push(member);
            continue;
        } else if groups.len() == MAX_GROUPS {
            cut(groups.remove(0), reach, &mut runs);
        }
        groups.push(vec![member]);
    }
    groups.into_iter().for_each(|group| cut(group, reach, &mut runs));
    runs
}

fn cut(mut group: Vec<Member>, reach: usize, runs: &mut Vec<Vec<Member>>) {
    let base_alignment = group.iter().map(Member::base_alignment).max().unwrap_or(0);
    group.sort_by_key(|member| member.span.start());
    let mut rest = &group[..];
    while let [first, ..] = rest {
        let widest = 1 << base_alignment.min(first.span.access.offset.trailing_zeros()).min(4);
        let (mut end, mut length) = (first.span.start(), 1);
        let (mut earliest, mut latest) = (first.index, first.index);
        for (count, member) in (1..).zip(rest) {
            (earliest, latest) = (earliest.min(member.index), latest.max(member.index));
            let bytes = (member.span.end() - first.span.start()) as u64;
            if member.span.start() != end || bytes > widest || latest - earliest > reach {
                break;
            }
            end = member.span.end();
            length = if bytes.is_power_of_two() { count } else { length };
        }
        if length > 1 {
            runs.push(rest[..length].to_vec());
        }
        rest = &rest[length..];
    }
}

fn rewrite(function: &mut Function, block: Block, runs: &[Vec<Member>]) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut run_of: Vec<Option<(&[Member], usize)>> = vec![None; insts.len()];
    for run in runs {
        let indices = run.iter().map(|member| member.index);
        let place = if run[0].is_store() { indices.clone().max() } else { indices.clone().min() };
        indices.for_each(|index| run_of[index] = place.map(|place| (&run[..], place)));
    }
    // A piece is cut out of a joined load where it used to be loaded, which keeps fewer values live.
    let mut words: Vec<ArrayVec<Value, 4>> = vec![ArrayVec::new(); insts.len()];
    for (index, inst) in insts.iter().enumerate() {
        let Some((run, place)) = run_of[index] else {
            function.blocks[block].insts.push(*inst);
            continue;
        };
        let mut joined = Joined { function, block, run };
        if index == place {
            words[place] = joined.emit();
        }
        if !words[place].is_empty() {
            joined.define_results(inst, &words[place]);
        }
    }
}

struct Joined<'a> {
    function: &'a mut Function,
    block: Block,
    run: &'a [Member],
}

impl Joined<'_> {
    /// Appends the one access. Gives the words of a load whose results are still to be cut from them.
    fn emit(&mut self) -> ArrayVec<Value, 4> {
        let (function, first) = (&*self.function, self.run[0]);
        let bytes: u32 = self.run.iter().map(|member| member.span.bytes).sum();
        let all = self.run.iter().flat_map(|member| components(function, &member.inst));
        let mut data: Vec<Source> = all.map(|operand| operand.source).collect();
        let ty = function.type_of(data[0]);
        let is_uniform = data.len() <= 4
            && data.iter().all(|&it| function.type_of(it) == ty)
            && self.run.iter().all(|member| member.span.access.narrow.is_none());
        let mut words = ArrayVec::new();
        if !is_uniform && first.is_store() {
            data = self.as_words(&data);
        } else if !is_uniform {
            words.extend((0..bytes.div_ceil(4)).map(|_| self.function.values.push(Type::U32)));
            data = words.iter().map(|&word| word.into()).collect();
        }

        let access = first.span.access.with_narrow((bytes == 2).then_some(Narrow::U16));
        let function = &mut *self.function;
        let data: Vec<Operand> = data.into_iter().map(Operand::from).collect();
        let base = [first.span.base.into()];
        let mut inst = match first.is_store() {
            true => {
                function.inst(Op::Store(access), &[], &[&base, &data[..]].concat(), first.inst.pos)
            }
            false => function.inst(Op::Load(access), &data, &base, first.inst.pos),
        };
        if let Some(guard) = first.guard {
            let undefined = |value: Value| Source::Undef(function.values[value]).into();
            let kept: Vec<Operand> = function.defs(&inst).map(undefined).collect();
            function.add_guard(&mut inst, &kept, guard.into());
        }
        function.blocks[self.block].insts.push(inst);
        words
    }

    fn arith(&mut self, op: Arith, args: [Source; 3]) -> Source {
        append_arith(self.function, self.block, op, &args, self.run[0].inst.pos)
    }

    fn as_words(&mut self, data: &[Source]) -> Vec<Source> {
        let (mut words, mut data) = (Vec::new(), data.iter().copied());
        while let Some(value) = data.next() {
            let from = self.function.type_of(value);
            if from == Type::F16 {
                let high = data.next().expect("what follows a lone half is not aligned");
                words.push(self.arith(PackHalves, [value, high, ABSENT]));
                continue;
            }
            let ty = if from.words() == 2 { Type::U64 } else { Type::U32 };
            let bits =
                Unit { ty, narrow: None }.read_back(value, from, |op, args| self.arith(op, args));
            match ty {
                Type::U64 => words.extend([Low, High].map(|half| self.arith(half, [bits; 3]))),
                _ => words.push(bits),
            }
        }
        words
    }

    fn define_results(&mut self, inst: &Inst, words: &[Value]) {
        let access = inst.op.access().expect("a member is an access");
        let unit = Unit::of(self.function, inst, access);
        let start = (i64::from(access.offset) - self.run[0].span.start()) as u32;
        let results: ArrayVec<Value, 4> = self.function.defs(inst).collect();
        for (result, at) in results.into_iter().zip((start..).step_by(unit.bytes() as usize)) {
            let word = |index: u32| Source::from(words[index as usize]);
            let (bits, from) = match unit.bytes() {
                8 => (self.arith(Pack, [word(at / 4), word(at / 4 + 1), ABSENT]), Type::U64),
                _ => (self.arith(UShr, [word(at / 4), (8 * (at % 4)).into(), ABSENT]), Type::U32),
            };
            let value = unit.read_back(bits, from, |op, args| self.arith(op, args));
            append_alias(self.function, self.block, result, value, inst.pos);
        }
    }
}
