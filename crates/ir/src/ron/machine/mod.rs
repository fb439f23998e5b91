//! Reads the later forms, which are written by dumps and by tests. Their format is unstable.
//!
//! ```ron
//! Shader(version: 1, unstable: (form: Selected), stage: Compute(32), blocks: [
//!     (name: "entry", body: [
//!         (["r0 address"], "Copy", ["c[0][0x160]"]),
//!         (["p1", "PT"], "ISETP.LT.AND", ["r0", 16, "PT", "PT"]),
//!         ([["r2", "r3"]], "LDS.B64", ["r0", 0, "URZ"], When("!p1", [[Tied(0, 0), Tied(0, 1)]])),
//!     ], end: Jump("last", "r2")),
//!     (name: "last", params: ["r4"], divergent: false, end: Return(Fixed("r4", 0))),
//! ])
//! ```
//!
//! An instruction is `(results, operation, sources)`, and may end in its guard with the values that
//! the results keep. A list among the operands is a vector; `operand` has the rest. In the form
//! `Code`, `blocks` lists instructions, and each ends in its guard and its control fields.
//!
//! A leading `=` marks a recomputable instruction, and a trailing `@2` gives an access's alias set.
//! `"Call.0"`, `"PackBit.3"` and `"TestBit.3"` carry
//! their number as a suffix. `functions` lists the callees in order, as `(name, blocks, results?,
//! footprint?)`. A footprint names the first place of each file that is not written: `["R8", "P2"]`.

mod code;
mod operand;

use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::PerFile;

use self::operand::{MAX_KEPT, MAX_RESULTS, Word, word};
use super::node::{BlockNames, Node, branch_items, optional_list, unknown_name, variant_names};
use super::{MAX_EXPANSION, Parsed};
use crate::{
    Block, BlockData, Callee, Form, Function, IdSet, Inst, Op, Resources, Shader, Source, Value,
};

/// Reads the field that marks a dump.
fn read_state(node: Node, shader: &mut Shader) -> Parsed<()> {
    let ([form], [slots, barriers_spilled, shared_slots, footprint]) =
        node.record(["form"], ["slots", "barriers_spilled", "shared_slots", "footprint"])?;
    shader.function.footprint = read_footprint(footprint)?;
    let forms = [Form::Selected, Form::Spilled, Form::Assigned, Form::Allocated, Form::Code];
    shader.form = form.choice("form", &forms.map(|form| (form.into(), form)))?;
    shader.resources = Resources {
        slots: slots.map_or(Ok(0), Node::integer)?,
        barriers_spilled: barriers_spilled.map_or(Ok(false), Node::truth)?,
        shared_slots: shared_slots.map(Node::integer).transpose()?,
    };
    Ok(())
}

fn read_footprint(list: Option<Node>) -> Parsed<PerFile<u32>> {
    let mut footprint = PerFile::default();
    for node in optional_list(list)? {
        let (Word::Other(Source::Place(end)), _) = word(node)? else {
            return Err(node.expected("a register or a slot"));
        };
        footprint[end.file] = end.index;
    }
    Ok(footprint)
}

pub(super) fn read(
    mut shader: Shader,
    state: Node,
    functions: Option<Node>,
    blocks: Node,
) -> Parsed<Shader> {
    read_state(state, &mut shader)?;
    if shader.form == Form::Code {
        shader.code = blocks.list()?.map(code::instruction).collect::<Parsed<_>>()?;
        return Ok(shader);
    }
    let mut values_left = MAX_EXPANSION;
    for node in optional_list(functions)? {
        let ([name, blocks], [results, footprint]) =
            node.record(["name", "blocks"], ["results", "footprint"])?;
        let empty = Function {
            is_callee: true,
            footprint: read_footprint(footprint)?,
            ..Function::default()
        };
        shader.callees.push(Callee {
            name: name.string()?.into(),
            results: optional_list(results)?.map(|ty| Ok(ty.shape()?.0)).collect::<Parsed<_>>()?,
            function: read_blocks(empty, blocks, &mut values_left)?,
            pos: name.pos(),
        });
    }
    shader.function = read_blocks(shader.function, blocks, &mut values_left)?;
    Ok(shader)
}

fn read_blocks(function: Function, blocks: Node, values_left: &mut usize) -> Parsed<Function> {
    let mut reader = Reader { function, most_values: *values_left, ..Reader::default() };
    let mut texts = Vec::new();
    for node in blocks.list()? {
        let ([name, end], rest) = node.record(
            ["name", "end"],
            ["params", "merge", "continue", "divergent", "splits", "body"],
        )?;
        let block = reader.function.new_block();
        reader.blocks.declare(name, block, &mut reader.function)?;
        texts.push((block, end, rest));
    }
    texts.into_iter().try_for_each(|(block, end, rest)| reader.block(block, end, rest))?;
    *values_left -= reader.function.values.len();
    Ok(reader.function)
}

#[derive(Default)]
struct Reader<'a> {
    function: Function,
    blocks: BlockNames<'a>,
    /// The values that the text has mentioned, so that their files are known.
    seen: IdSet<Value>,
    /// Value numbers stay below this, so that a short text cannot ask for much memory.
    most_values: usize,
}

impl Reader<'_> {
    fn block(&mut self, block: Block, end: Node, rest: [Option<Node>; 6]) -> Parsed<()> {
        let [params, merge, continue_at, divergent, splits, body] = rest;
        let param = |node| self.operand(node)?.value().ok_or_else(|| node.expected("a value"));
        let params = optional_list(params)?.map(param).collect::<Parsed<_>>()?;
        let mut insts =
            optional_list(body)?.map(|node| self.inst(node)).collect::<Parsed<Vec<_>>>()?;
        insts.push(self.end(end)?);
        self.function.blocks[block] = BlockData {
            hint: None,
            params,
            insts,
            merge: merge.map(|name| self.blocks.find(name)).transpose()?,
            continue_at: continue_at.map(|name| self.blocks.find(name)).transpose()?,
            divergent: divergent.map_or(Ok(false), Node::truth)?,
            weights: if end.head() == "If" { branch_items(end)?.1 } else { None },
            splits: splits.map_or(Ok(false), Node::truth)?,
        };
        Ok(())
    }

    fn inst(&mut self, node: Node) -> Parsed<Inst> {
        let ([results, name, sources], [guard]) =
            node.record(["results", "operation", "sources"], ["guard"])?;
        let (results, sources) =
            (self.results(results, MAX_RESULTS)?, self.operands(sources.list()?)?);
        let mut inst = self.function.inst(operation(name)?, &results, &sources, node.pos());
        inst.recomputable = name.text().starts_with('=');
        if let Some((_, set)) = name.text().split_once('@') {
            inst.alias_set =
                set.parse().map_err(|_| name.refuse("an alias set is a small number"))?;
        }
        if let Some(guard) = guard {
            if guard.head() != "When" {
                return Err(guard.expected("`When(guard, kept)`"));
            }
            let ([condition], [kept]) = guard.fields(["guard"], ["kept"])?;
            let kept = kept.map_or(Ok(Vec::new()), |kept| self.results(kept, MAX_KEPT))?;
            let condition = self.operand(condition)?;
            self.function.add_guard(&mut inst, &kept, condition);
        }
        Ok(inst)
    }

    fn end(&mut self, node: Node) -> Parsed<Inst> {
        let (op, args) = match node.head() {
            "Jump" => {
                let target = self.blocks.find(node.items().next().unwrap_or(node))?;
                (Op::Jump(target), self.operands(node.items().skip(1))?)
            }
            "If" => {
                let ([condition, then, otherwise], _) = branch_items(node)?;
                let (then, otherwise) = (self.blocks.find(then)?, self.blocks.find(otherwise)?);
                (Op::Branch { then, otherwise }, vec![self.operand(condition)?])
            }
            "Return" => (Op::Return, self.operands(node.items())?),
            "Discard" => (Op::Discard, self.operands(node.items())?),
            _ => return Err(node.expected("`Jump`, `If`, `Return` or `Discard`")),
        };
        Ok(self.function.inst(op, &[], &args, node.pos()))
    }
}

/// An operation's name and suffixes, without the marks around them.
fn unmarked<'a>(node: Node<'a>) -> Parsed<&'a str> {
    let text = node.string()?.trim_start_matches('=');
    Ok(text.split_once('@').map_or(text, |(name, _)| name))
}

fn operation(node: Node) -> Parsed<Op> {
    let text = unmarked(node)?;
    let (name, suffix) = text.split_once('.').unwrap_or((text, ""));
    let no_number = |_| node.refuse("this operation needs a small number as its suffix");
    Ok(match (name, suffix) {
        ("Copy", "") => Op::Copy,
        ("Swap", "") => Op::Swap,
        ("Enter", "") => Op::Enter,
        ("Call", _) => Op::Call(suffix.parse().map_err(no_number)?),
        ("PackBit", _) => Op::PackBit(suffix.parse().map_err(no_number)?),
        ("TestBit", _) => Op::TestBit(suffix.parse().map_err(no_number)?),
        _ => mnemonic(node).map(|(opcode, mods)| Op::Machine(opcode, mods))?,
    })
}

fn mnemonic(node: Node) -> Parsed<(Opcode, Mods)> {
    let mut parts = unmarked(node)?.split('.');
    let name = parts.next().unwrap_or_default();
    let unknown = |_| unknown_name(node.pos(), "opcode", name, variant_names::<Opcode>());
    let opcode = name.parse().map_err(unknown)?;
    let mods = parts.try_fold(Mods::NONE, |mods, part| {
        let unknown = |_| unknown_name(node.pos(), "suffix", part, variant_names::<Mod>());
        mods.try_with(part.parse().map_err(unknown)?)
            .ok_or_else(|| node.refuse("too many suffixes"))
    })?;
    Ok((opcode, mods))
}
