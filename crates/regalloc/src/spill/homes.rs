//! Where a value is kept while it has no register.

use sassafras_ir::{Block, Constraint, Function, IdSet, IdVec, Inst, Op, Pos, Source, Type, Value};
use sassafras_sm::RegFile;

pub(super) struct Homes {
    file: RegFile,
    homes: IdVec<Value, Option<Source>>,
    needs_store: IdSet<Value>,
    must_stay: IdSet<Value>,
}

impl Homes {
    /// Homes for the values of `spilled`.
    pub fn new(function: &Function, spilled: RegFile) -> Self {
        let file = match spilled {
            RegFile::UP => RegFile::P,
            RegFile::P | RegFile::UR | RegFile::B => RegFile::R,
            RegFile::R | RegFile::Mem => RegFile::Mem,
        };
        let mut homes = IdVec::filled(function.values.len(), None);
        let mut must_stay = IdSet::default();
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            for result in function.results(inst) {
                let Some(value) = result.value() else { continue };
                if result.constraint == Constraint::Resident {
                    must_stay.insert(value);
                } else if inst.op == Op::Copy {
                    homes[value] = Some(function.sources(inst)[0].source)
                        .filter(|&source| never_changes(source));
                }
            }
        }
        Self { file, homes, needs_store: IdSet::default(), must_stay }
    }

    /// The file that new homes are in.
    pub fn file(&self) -> RegFile {
        self.file
    }

    pub fn can_leave(&self, value: Value) -> bool {
        !self.must_stay.contains(value)
    }

    pub fn has_one(&self, value: Value) -> bool {
        self.homes[value].is_some()
    }

    /// The value's home. If it has none yet, it gets one that is written where it is defined.
    pub fn of(&mut self, function: &mut Function, value: Value) -> Source {
        *self.homes[value].get_or_insert_with(|| {
            self.needs_store.insert(value);
            function.values.push(Type::Reg(self.file)).into()
        })
    }

    /// Makes a home that stands in for a block parameter, and so is written by the jumps.
    pub fn replace_param(&mut self, function: &mut Function, param: Value) -> Value {
        let home = function.values.push(Type::Reg(self.file));
        self.homes[param] = Some(home.into());
        home
    }

    /// Copies `source` to a new value of the homes' file.
    pub fn copy_to_home_file(
        &self,
        function: &mut Function,
        source: Source,
        pos: Option<Pos>,
        out: &mut Vec<Inst>,
    ) -> Value {
        let copy = function.values.push(Type::Reg(self.file));
        out.push(function.copy(copy, source, pos));
        copy
    }

    /// Writes each home straight after its value's definition, which dominates every reload. Every
    /// lane that has the value has then stored it.
    pub fn insert_stores(mut self, function: &mut Function, order: &[Block]) {
        let mut defined = Vec::new();
        for &block in order {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let mut out = Vec::with_capacity(insts.len());
            defined.clone_from(&function.blocks[block].params);
            let mut pos = insts[0].pos;
            for inst in insts {
                // In this order, a value's first definition is the one that is no reload.
                for value in defined.drain(..).filter(|&value| self.needs_store.remove(value)) {
                    out.push(function.copy(
                        self.homes[value].expect("a stored value has a home"),
                        value,
                        pos,
                    ));
                }
                out.push(inst);
                defined.extend(function.defs(&inst));
                pos = inst.pos;
            }
            function.blocks[block].insts = out;
        }
    }
}

/// Whether a copy from `source` can be made again anywhere, in place of a reload.
fn never_changes(source: Source) -> bool {
    matches!(source, Source::Const(..) | Source::Undef(_) | Source::Zero(_) | Source::Bank { .. })
}
