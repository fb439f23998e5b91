//! Source files, lines and names. None of them changes the code.

use sassafras_ir::{Pos, Source};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::error::Result;
use crate::module::{Inst, first, word};
use crate::translator::Translator;
use crate::values::{Def, Val};

impl Translator<'_> {
    /// Translates `OpLine` or `OpNoLine`.
    pub fn line(&mut self, inst: &Inst) -> Result<()> {
        self.emit.builder.pos = None;
        if inst.op == Op::Line {
            let [file, line, column] = inst.first()?;
            self.emit.builder.pos =
                self.file(file)?.and_then(|file| Pos::in_file(file, line, column));
        }
        Ok(())
    }

    /// Translates `OpSource` or `OpSourceContinued`.
    pub fn source(&mut self, inst: &Inst) -> Result<()> {
        if inst.op == Op::SourceContinued {
            self.continue_text(&inst.string(0));
        } else if let Some(&path) = inst.words.get(2) {
            self.set_text(path, inst.string(3))?;
        }
        Ok(())
    }

    /// Translates an instruction of `NonSemantic.Shader.DebugInfo.100`.
    pub fn debug_info(&mut self, id: u32, number: u32, args: &[u32]) -> Result<()> {
        match DebugOp::from_u32(number) {
            Some(DebugOp::DebugSource) => {
                let text = self.text(args.get(1).copied())?;
                if let Some(file) = self.set_text(word(args, 0)?, text)? {
                    self.values.set(id, Def::File(file))?;
                }
            }
            Some(DebugOp::DebugSourceContinued) => {
                let text = self.text(args.first().copied())?;
                self.continue_text(&text);
            }
            Some(DebugOp::DebugLine) => {
                let [file, line, _, column] = first(args)?;
                let (line, column) = (self.constant(line)? as u32, self.constant(column)? as u32);
                self.emit.builder.pos =
                    self.file(file)?.and_then(|file| Pos::in_file(file, line, column));
            }
            Some(DebugOp::DebugNoLine) => self.emit.builder.pos = None,
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, string: Option<u32>) -> Result<String> {
        let text = string.and_then(|id| self.module.annotations.name(id)).unwrap_or_default();
        self.budget.spend(text.len() / 8).map(|()| text)
    }

    /// The number of the file that a `DebugSource`, or an `OpString` of its path, names.
    fn file(&mut self, id: u32) -> Result<Option<u16>> {
        match self.values.def(id) {
            Def::File(file) => Ok(Some(file)),
            Def::None => {
                let path = self.text(Some(id))?;
                let Some(file) = self.shader().add_source(path, None) else { return Ok(None) };
                self.values.set(id, Def::File(file)).map(|()| Some(file))
            }
            _ => Ok(None),
        }
    }

    fn set_text(&mut self, path: u32, text: String) -> Result<Option<u16>> {
        let file = self.file(path)?;
        // For SPIR-V 1.0, glslang puts its settings ahead of the first line.
        let has_preface = text.starts_with("// OpModuleProcessed");
        let own =
            text.split_once("#line 1\n").filter(|_| has_preface).map_or(&*text, |(_, own)| own);
        if let Some(file) = file.filter(|_| !own.is_empty()) {
            self.shader().sources[usize::from(file) - 1].text = Some(own.into());
        }
        Ok(file)
    }

    fn continue_text(&mut self, more: &str) {
        if let Some(text) = self.shader().sources.last_mut().and_then(|file| file.text.as_mut()) {
            text.push_str(more);
        }
    }

    /// Gives the scalars of a value the name of `id`, if they have none yet.
    #[inline]
    pub fn name_value(&mut self, id: u32, value: Val) {
        let Some(name) = self.module.annotations.short_name(id) else { return };
        let names = &mut self.emit.builder.shader.function.value_names;
        for scalar in self.values[value].iter().copied().filter_map(Source::value) {
            if names.get(scalar).is_none() {
                names.set(scalar, &name);
            }
        }
    }
}
