//! Gives an image operation operands that the hardware takes.
//!
//! Ensures: a cube's direction is divided by the largest of its sizes, and a texture's layer fits 16 bits.
//! Before SM75 all lanes of an operation have the same handle, which NVK also sees to.

use sassafras_ir::Arith::*;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{
    Bits, Dim, Function, IdSet, Image, ImageOp, Op, Problem, Shuffle, Source, Type, Value, Vote,
};
use sassafras_sm::{Features, Sm};

use super::{Expander, Outcome};

const LAST_LAYER: u32 = 0xffff;

/// The values that are not plainly the same in all lanes, if the SM needs handles that are.
pub(super) fn varying_handles(function: &Function, sm: Sm) -> Result<IdSet<Value>, Problem> {
    let mut varying = IdSet::default();
    let mut insts = function.blocks.values().flat_map(|block| &block.insts);
    if sm.has(Features::UNIFORM_DATAPATH) || !insts.any(|inst| matches!(inst.op, Op::Image(_))) {
        return Ok(varying);
    }
    let loops = Flow::new(function).loops;
    for &block in loops.order() {
        function.blocks[block].params.iter().for_each(|&param| _ = varying.insert(param));
        for inst in &function.blocks[block].insts {
            let follows_operands = matches!(inst.op, Op::Arith(_) | Op::Param(_))
                || matches!(inst.op, Op::Load(access) if access.is_invariant());
            if !follows_operands || function.uses(inst).any(|value| varying.contains(value)) {
                function.defs(inst).for_each(|value| _ = varying.insert(value));
            }
            if matches!(inst.op, Op::Image(_))
                && loops.in_irreducible(block)
                && function.args(inst)[0].value().is_some_and(|handle| varying.contains(handle))
            {
                let message =
                    format!("on {sm}, a handle cannot vary in a loop with several entries");
                return Err(Problem::unsupported(inst.pos, message));
            }
        }
    }
    Ok(varying)
}

fn has_narrow_layer(image: Image) -> bool {
    image.array && matches!(image.op, ImageOp::Sample | ImageOp::Gather(_) | ImageOp::Fetch)
}

fn has_direction(image: Image) -> bool {
    image.dim == Dim::Cube && image.uses_sampler()
}

impl Expander {
    fn varies(&self, handle: Source) -> bool {
        handle.value().is_some_and(|handle| self.varying_handles.contains(handle))
    }

    pub(super) fn needs_preparing(&self, image: Image, handle: Source) -> bool {
        has_narrow_layer(image) || has_direction(image) || self.varies(handle)
    }

    pub(super) fn image(
        &mut self,
        image: Image,
        results: &[Value],
        args: &mut [Source],
    ) -> Outcome {
        let layer = 1 + image.dim.axes();
        if has_direction(image) {
            self.normalize(&mut args[1..layer]);
        }
        if has_narrow_layer(image) {
            args[layer] = self.op(UMin, &[args[layer], LAST_LAYER.into()]);
        }
        let ty = results.first().map_or(Type::U32, |&first| self.builder.type_of(first));
        if self.varies(args[0]) {
            self.handle_by_handle(image, ty, args)
        } else {
            self.access(image, ty, args)
        }
    }

    fn access(&mut self, image: Image, ty: Type, args: &[Source]) -> Outcome {
        let results = self.builder.emit(Op::Image(image), ty, image.result_count(), args);
        results.into_iter().map(Source::from).collect()
    }

    fn normalize(&mut self, direction: &mut [Source]) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.op(FAbs, &[direction[axis]]));
        let larger = self.op(FMax, &[x, y]);
        let largest = self.op(FMax, &[larger, z]);
        let scale = self.op(Rcp, &[largest]);
        direction.iter_mut().for_each(|along| *along = self.op(FMul, &[*along, scale]));
    }

    /// A loop with a round for each handle that some lane has. All lanes stay in it to the end, and where
    /// a level comes from the quad they all sample in every round, so that quads stay whole.
    fn handle_by_handle(&mut self, image: Image, ty: Type, args: &mut [Source]) -> Outcome {
        let [round, own, join, again, done] = [(); 5].map(|()| self.builder.new_block());
        let (handle, count) = (args[0], image.result_count());
        let all = self.builder.vote(Vote::Ballot, true);
        let state = |waiting: Source, results: &[Source]| [&[waiting], results].concat();
        self.builder.jump(round, &state(all.into(), &vec![Source::Const(ty, Bits(0)); count]));

        self.builder.switch_to(round);
        let waiting: Source = self.builder.block_param(round, Type::U32).into();
        let earlier: Outcome =
            (0..count).map(|_| self.builder.block_param(round, ty).into()).collect();
        let leader = self.op(HighestBit, &[waiting]);
        args[0] = self.builder.shuffle(Shuffle::Index, handle, leader).into();
        let is_own = self.op(IEq, &[handle, args[0]]);
        let of_all = image.uses_quad().then(|| self.access(image, ty, args));
        let other = self.builder.new_block();
        self.builder.branch(is_own, own, other);
        self.builder.switch_to(own);
        let found = of_all.unwrap_or_else(|| self.access(image, ty, args));
        self.builder.jump(join, &found);
        self.builder.switch_to(other);
        self.builder.jump(join, &earlier);

        self.builder.switch_to(join);
        let results: Outcome =
            (0..count).map(|_| self.builder.block_param(join, ty).into()).collect();
        let served = self.builder.vote(Vote::Ballot, is_own);
        let waiting = self.op(Xor, &[waiting, served.into()]);
        let is_left = self.op(INe, &[waiting, 0_u32.into()]);
        self.builder.branch(is_left, again, done);
        self.builder.switch_to(again);
        self.builder.jump(round, &state(waiting, &results));
        self.builder.switch_to(done);
        results
    }
}
