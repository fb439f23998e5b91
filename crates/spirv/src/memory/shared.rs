//! The variables of a workgroup.

use sassafras_ir::{Bits, Sharing, Source, Space, Type};
use spirv::{Decoration, StorageClass};

use super::{Address, Declaration};
use crate::Stage;
use crate::emit::{ZERO, calc};
use crate::error::{Result, invalid};
use crate::translator::Translator;
use crate::types::Packing;

impl Translator<'_> {
    fn is_shared_block(&self, variable: Declaration) -> bool {
        variable.class == StorageClass::Workgroup
            && self.module.annotations.has(self.types[variable.pointee].id, Decoration::Block)
    }

    /// Whether shared memory is laid out by decorations.
    pub(super) fn has_shared_blocks(&self) -> bool {
        self.variables.shared_blocks.is_some()
    }

    pub(super) fn place_shared(&mut self, variable: Declaration) -> Result<Address> {
        self.require_stage(Stage::Compute)?;
        if !self.is_shared_block(variable) {
            let access = self.allocate_once(Space::Shared, (variable.id, 0), variable.pointee)?;
            let is_volatile = self.module.annotations.has(variable.id, Decoration::Volatile);
            let access = if is_volatile { access.with_sharing(Sharing::Volatile) } else { access };
            return Ok(Address::new(access, ZERO, Packing::Natural));
        }
        // Blocks have a declared layout, and all lie over each other.
        let access = match self.variables.shared_blocks {
            Some(access) => access,
            None => {
                let mut bytes = 0;
                self.for_each_global(|this, other| {
                    if this.is_shared_block(other) {
                        bytes = this
                            .types
                            .extent(other.pointee, Packing::DECLARED, &mut this.budget)?
                            .0
                            .max(bytes);
                    }
                    Ok(())
                })?;
                self.allocate(Space::Shared, variable.id, bytes)?
            }
        };
        self.variables.shared_blocks = Some(access);
        Ok(Address::new(access, ZERO, Packing::DECLARED))
    }

    /// Makes the workgroup's threads share the work of zeroing a variable.
    pub(super) fn zero_shared(&mut self, variable: Declaration) -> Result<()> {
        let access = self.place_shared(variable)?.access.with_align_log2(2);
        let region = &self.shader().shared.variables;
        let own = region.get(usize::from(access.alias_set).wrapping_sub(1));
        let bytes = own.ok_or_else(|| invalid!("it has no place"))?.bytes;
        let step = self.shader().stage.threads().unwrap_or(1).saturating_mul(4);
        let thread = self.local_index();
        let first = calc!(self.emit, IMul(thread, 4));
        let (header, offset) = self.emit.jump_to_new(&[first]);
        let is_inside = calc!(self.emit, ULt({ offset[0] }, bytes));
        let [body, after] = self.emit.fork(is_inside);
        self.emit.builder.switch_to(body);
        self.emit.builder.store(access, offset[0], &[Source::Const(Type::U32, Bits(0))]);
        let next = calc!(self.emit, IAdd({ offset[0] }, step));
        self.emit.builder.jump(header, &[next]);
        self.emit.builder.switch_to(after);
        Ok(())
    }
}
