//! Dominators, loops and liveness against their definitions, on seeded random graphs.

use fastrand::Rng;
use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{Block, Function, Id, Op, Operand, Type, Value};

const VALUES: usize = 6;

/// Up to 12 blocks. Values may have any number of definitions, as they do after spilling.
fn random_function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut function = Function::default();
    let values: Vec<Value> = (0..VALUES).map(|_| function.values.push(Type::U32)).collect();
    let (count, backward_share) = (rng.usize(2..=12), rng.u32(..50));
    for index in 0..count {
        let block = function.new_block();
        let mut target = || {
            let goes_back = index + 1 == count || rng.u32(..100) < backward_share;
            Block::from_index(rng.usize(if goes_back {
                1..count
            } else {
                index + 1..count.min(index + 4)
            }))
        };
        let (then, otherwise) = (target(), target());
        let end = match rng.u32(..10) {
            0 => Op::Return,
            1..4 => Op::Jump(then),
            _ => Op::Branch { then, otherwise },
        };
        let mut some = |most: usize| -> Vec<Operand> {
            (0..rng.usize(..=most)).map(|_| values[rng.usize(..VALUES)].into()).collect()
        };
        function.blocks[block].params = some(1).iter().filter_map(Operand::value).collect();
        for op in [Op::Copy, Op::Copy, end] {
            let inst = function.inst(op, &some(usize::from(op != end)), &some(1), None);
            function.blocks[block].insts.push(inst);
        }
    }
    function
}

fn functions() -> impl Iterator<Item = (u64, Function, Flow)> {
    (0..4000).map(|seed| {
        let function = random_function(seed);
        let flow = Flow::new(&function);
        (seed, function, flow)
    })
}

/// The blocks that paths from `start` come to, along edges that `allowed` lets through.
fn reached(
    function: &Function,
    start: Block,
    allowed: impl Fn(Block, Block) -> bool,
) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(from) = pending.pop() {
        for to in function.successors(from) {
            if allowed(from, to) && !found.contains(&to) {
                found.push(to);
                pending.push(to);
            }
        }
    }
    found
}

fn reachable(function: &Function) -> Vec<Block> {
    [vec![Block::ENTRY], reached(function, Block::ENTRY, |_, _| true)].concat()
}

fn dominates(function: &Function, dominator: Block, block: Block) -> bool {
    let avoiding = reached(function, Block::ENTRY, |_, to| to != dominator);
    dominator == Block::ENTRY || block != Block::ENTRY && !avoiding.contains(&block)
}

#[test]
fn dominators_lie_on_every_path() {
    for (seed, function, flow) in functions() {
        let blocks = reachable(&function);
        for &block in &blocks {
            let mut strict = Vec::new();
            for &other in &blocks {
                let expected = dominates(&function, other, block);
                assert_eq!(flow.dominators.dominates(other, block), expected, "seed {seed}");
                strict.extend((expected && other != block).then_some(other));
            }
            let is_nearest =
                |&near: &Block| strict.iter().all(|&far| dominates(&function, far, near));
            assert_eq!(
                flow.dominators.parent(block),
                strict.iter().copied().find(is_nearest),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_graph_is_reducible_if_every_cycle_has_an_edge_to_a_dominator() {
    let mut irreducible = 0;
    for (seed, function, flow) in functions() {
        let is_forward = |from, to| !dominates(&function, to, from);
        let on_cycle = |&block: &Block| reached(&function, block, is_forward).contains(&block);
        let expected = !reachable(&function).iter().any(on_cycle);
        assert_eq!(flow.loops.is_reducible(), expected, "seed {seed}");
        irreducible += u32::from(!expected);
    }
    assert!(irreducible > 200, "only {irreducible} graphs are irreducible");
}

#[test]
fn a_loop_holds_the_blocks_on_cycles_through_its_header() {
    for (seed, function, Flow { loops, .. }) in functions() {
        let blocks = reachable(&function);
        for &block in &blocks {
            // A block is on a cycle that avoids the headers around it only if it is in a further loop.
            let headers: Vec<_> = loops.around(block).map(|id| loops.all()[id].header).collect();
            assert!(
                !reached(&function, block, |_, to| !headers.contains(&to)).contains(&block),
                "seed {seed}"
            );
            assert_eq!(loops.depth(block) as usize, headers.len(), "seed {seed}");
        }
        for (id, data) in loops.all().iter() {
            let outer: Vec<_> =
                loops.around(data.header).skip(1).map(|id| loops.all()[id].header).collect();
            let leads =
                |from, to| reached(&function, from, |_, next| !outer.contains(&next)).contains(&to);
            for &block in &blocks {
                let expected = leads(data.header, block) && leads(block, data.header);
                assert_eq!(loops.contains(id, block), expected, "seed {seed}");
                assert_eq!(loops.around(block).any(|other| other == id), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_loop_is_irreducible_if_it_or_one_around_it_has_a_side_entry() {
    for (seed, function, Flow { loops, .. }) in functions() {
        let has_side_entry = |id| {
            let outside =
                reachable(&function).into_iter().filter(|&from| !loops.contains(id, from));
            let mut entries = outside.flat_map(|from| function.successors(from));
            entries.any(|to| loops.contains(id, to) && to != loops.all()[id].header)
        };
        for data in loops.all().values() {
            assert_eq!(
                data.irreducible,
                loops.around(data.header).any(has_side_entry),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn the_order_is_topological_but_for_back_edges() {
    for (seed, function, Flow { cfg, loops, .. }) in functions() {
        let mut blocks = reachable(&function);
        blocks.sort_by_key(|&block| loops.position(block));
        assert_eq!(loops.order(), blocks, "seed {seed}");
        for from in blocks {
            for to in function.successors(from) {
                let goes_back = loops.position(to) <= loops.position(from);
                assert_eq!(goes_back, cfg.is_back_edge(from, to), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_value_is_live_where_a_path_reads_it_before_defining_it() {
    for (seed, function, flow) in functions() {
        // True for a read, and false for a definition.
        let first_mention = |block: Block, value: Value| {
            let data = &function.blocks[block];
            let mentions = data.insts.iter().filter_map(|inst| {
                let is_read = function.uses(inst).any(|other| other == value);
                (is_read || function.defs(inst).any(|other| other == value)).then_some(is_read)
            });
            data.params.contains(&value).then_some(false).into_iter().chain(mentions).next()
        };
        let liveness = Liveness::new(&function, &flow.cfg);
        for block in reachable(&function) {
            let is_live = |&value: &Value| {
                let later =
                    reached(&function, block, |from, _| first_mention(from, value).is_none());
                later.into_iter().chain([block]).any(|end| first_mention(end, value) == Some(true))
            };
            let expected: Vec<_> = function.values.ids().filter(is_live).collect();
            assert_eq!(liveness.live_in(block), expected, "seed {seed}");
        }
    }
}
