//! Statements and structured control flow.

use super::Generator;
use super::types::{BOOL, Type, UINT};

/// Where a statement is.
#[derive(Clone, Copy)]
struct Context<'a> {
    /// What `return` gives. `main` never returns early, since a barrier may follow.
    result: Option<&'a Type>,
    /// How many more constructs may nest.
    depth: u32,
    loops: u32,
    can_break: bool,
}

impl Generator {
    pub fn body(&mut self, result: Option<&Type>) {
        let (context, count) =
            (Context { result, depth: 3, loops: 0, can_break: false }, self.rng.usize(2..6));
        let outer = self.variables.len();
        (0..count).for_each(|_| self.statement(context));
        let value = result.map(|ty| self.expression(ty, 2));
        self.close_scope(outer);
        value.into_iter().for_each(|value| self.line(format!("return {value};")));
    }

    fn close_scope(&mut self, outer: usize) {
        for variable in self.variables.split_off(outer) {
            self.observe(&variable.name, &variable.ty);
        }
    }

    fn block(&mut self, context: Context) {
        let (outer, context) =
            (self.variables.len(), Context { depth: context.depth - 1, ..context });
        self.line("{");
        (0..self.rng.usize(1..4)).for_each(|_| self.statement(context));
        self.close_scope(outer);
        self.line("}");
    }

    fn statement(&mut self, context: Context) {
        match self.rng.u32(..if context.depth == 0 { 11 } else { 18 }) {
            0..3 => self.declaration(),
            3..8 => self.assignment(),
            8 => self.side_effect(),
            9 | 10 => self.jump(context),
            11..14 => self.branch(context),
            14..17 if context.loops < 2 => self.repetition(context),
            _ => self.switch(context),
        }
    }

    fn declaration(&mut self) {
        let (name, ty) = (self.new_name(), self.any_type(2));
        let value = self.expression(&ty, 2);
        self.line(format!("{ty} {name} = {value};"));
        self.add_variable(&name, &ty, true);
    }

    fn assignment(&mut self) {
        let ty = self.writable_type();
        let (place, value) =
            (self.place(&ty, true, 2).expect("the type has one"), self.expression(&ty, 3));
        let text = match ty {
            Type::Vector(base, _) if base.is_integer() => {
                format!("{place} {} {value};", self.pick(&["=", "+=", "^=", "-="]))
            }
            Type::Vector(_, 3) if self.one_in(3) => format!("{place}.zx = {value}.xy;"),
            _ => format!("{place} = {value};"),
        };
        self.line(text);
    }

    fn side_effect(&mut self) {
        let [one, other] = [0; 2].map(|_| self.expression(&UINT, 2));
        let text = match self.rng.u32(..4) {
            0 => format!("atomicAdd(total, {one});"),
            1 => format!(
                "{{ uint high, low; umulExtended({one}, {other}, high, low); hash += high ^ low; }}"
            ),
            2 => format!(
                "{{ uint carry; hash ^= uaddCarry({one}, {other}, carry); hash += carry; }}"
            ),
            _ => format!("hash += atomicMax(noise[ID], {one});"),
        };
        self.line(text);
    }

    fn jump(&mut self, context: Context) {
        let jump = match (self.rng.u32(..3), context.result) {
            (0, _) if context.loops > 0 => "continue".into(),
            (0 | 1, _) if context.can_break => "break".into(),
            (_, Some(ty)) => format!("return {}", self.expression(ty, 1)),
            _ => return self.assignment(),
        };
        let condition = self.expression(&BOOL, 2);
        self.line(format!("if ({condition}) {jump};"));
    }

    fn branch(&mut self, context: Context) {
        let condition = self.expression(&BOOL, 3);
        self.line(format!("if ({condition})"));
        self.block(context);
        if self.one_in(2) {
            self.line("else");
            self.block(context);
        }
    }

    /// A loop of at most five rounds, whose counter nothing else writes.
    fn repetition(&mut self, context: Context) {
        let limit = if self.one_in(2) {
            format!("{}u", self.rng.u32(..5))
        } else {
            format!("({} & 3u)", self.expression(&UINT, 1))
        };
        let (counter, hint) =
            (self.new_name(), self.pick(&["", "", "[[unroll]] ", "[[dont_unroll]] "]));
        let (before, after) = match self.rng.u32(..6) {
            0 => (format!("uint {counter} = 0u;\ndo"), format!("while (++{counter} < {limit});")),
            1 => (
                format!("uint {counter} = 0u;\nwhile (true) {{ if ({counter}++ >= {limit}) break;"),
                "}".into(),
            ),
            2 => (
                format!("{hint}for (uint {counter} = {limit}; {counter} > 0u; {counter}--)"),
                String::new(),
            ),
            3 => (
                format!(
                    "uint {counter} = 0u;\nwhile ({counter}++ < {limit} && {})",
                    self.expression(&BOOL, 2)
                ),
                String::new(),
            ),
            _ => (
                format!("{hint}for (uint {counter} = 0u; {counter} < {limit}; {counter}++)"),
                String::new(),
            ),
        };
        self.line(before);
        self.add_variable(&counter, &UINT, false);
        self.block(Context { loops: context.loops + 1, can_break: true, ..context });
        self.variables.pop();
        self.line(after);
    }

    fn switch(&mut self, context: Context) {
        let selector = self.expression(&UINT, 2);
        let mut labels: Vec<_> =
            (0..5).map(|value| format!("case {value}u:")).chain(["default:".into()]).collect();
        self.rng.shuffle(&mut labels);
        self.line(format!("switch ({selector} % 5u) {{"));
        for _ in 0..self.rng.usize(1..4) {
            let group = labels.split_off(labels.len() - self.rng.usize(1..3));
            self.line(group.join(" "));
            self.block(Context { can_break: true, depth: context.depth.min(2), ..context });
            if !self.one_in(3) {
                self.line("break;");
            }
        }
        self.line("}");
    }
}
