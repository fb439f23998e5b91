//! A view of the token tree that checks shapes and words its complaints.

use std::str::FromStr;

use bitflags::Flags;
use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::Parsed;
use super::syntax::{Kind, Token};
use crate::{Block, Function, Pos, Problem};

/// Longer text is cut short in messages, and is not compared with known names.
const MAX_QUOTED_CHARS: usize = 64;
/// More alternatives than this are not listed.
const MAX_LISTED: usize = 14;

/// A token with its descendants.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node<'a>(pub &'a [Token<'a>]);

impl<'a> Node<'a> {
    pub fn kind(self) -> Kind {
        self.0[0].kind
    }

    pub fn text(self) -> &'a str {
        &self.0[0].text
    }

    pub fn pos(self) -> Option<Pos> {
        Some(self.0[0].pos)
    }

    /// The name of a word or a call; otherwise empty.
    pub fn head(self) -> &'a str {
        if matches!(self.kind(), Kind::Word | Kind::Call) { self.text() } else { "" }
    }

    pub fn is_tuple(self) -> bool {
        self.kind() == Kind::Call && self.text().is_empty()
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let size = rest.first()?.size as usize;
            rest.split_off(..size).map(Node)
        })
    }

    pub fn refuse(self, message: impl Into<String>) -> Problem {
        Problem::invalid(self.pos(), message)
    }

    pub fn expected(self, wanted: &str) -> Problem {
        let found = match self.kind() {
            Kind::String => format!("the string {}", quote(self.text())),
            Kind::List => "a list".into(),
            Kind::Field => format!("the field {}", quote(self.text())),
            Kind::Call if self.is_tuple() => "a tuple".into(),
            Kind::Call | Kind::Word | Kind::Number => quote(self.text()),
        };
        self.refuse(format!("expected {wanted}, but found {found}"))
    }

    /// Refuses this node's text as none of `known`.
    pub fn unknown<'k>(self, what: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        unknown_name(self.pos(), what, self.text(), known)
    }

    pub fn string(self) -> Parsed<&'a str> {
        match self.kind() {
            Kind::String if self.text().is_empty() => Err(self.refuse("a name cannot be empty")),
            Kind::String => Ok(self.text()),
            _ => Err(self.expected("a name in double quotes")),
        }
    }

    pub fn list(self) -> Parsed<impl Iterator<Item = Self> + Clone> {
        if self.kind() == Kind::List { Ok(self.items()) } else { Err(self.expected("a list")) }
    }

    /// The items of a list, or else the node itself.
    pub fn one_or_many(self) -> impl Iterator<Item = Self> + Clone {
        let is_list = self.kind() == Kind::List;
        self.items().take_while(move |_| is_list).chain((!is_list).then_some(self))
    }

    /// The value that `table` has for this word.
    pub fn choice<T: Copy>(self, what: &str, table: &[(&str, T)]) -> Parsed<T> {
        let word = self.word(what)?;
        let found = table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value);
        found.ok_or_else(|| self.unknown(what, table.iter().map(|&(name, _)| name)))
    }

    /// The variant that this word names.
    pub fn variant<T>(self, what: &str) -> Parsed<T>
    where
        T: Copy + FromStr + VariantArray + Into<&'static str>,
    {
        self.word(what)?.parse().map_err(|_| self.unknown(what, variant_names::<T>()))
    }

    /// The flags that this word, or this list of words, names in `table`.
    pub fn flags<T: Flags + Copy>(self, what: &str, table: &[(&str, T)]) -> Parsed<T> {
        self.one_or_many()
            .try_fold(T::empty(), |all, word| Ok(all.union(word.choice(what, table)?)))
    }

    fn word(self, what: &str) -> Parsed<&'a str> {
        match self.kind() {
            Kind::Word => Ok(self.text()),
            _ => Err(self.expected(&format!("the {what} as a bare word"))),
        }
    }

    /// The items of a nameless tuple, as [`Self::fields`] gives them.
    pub fn record<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Parsed<([Self; R], [Option<Self>; O])> {
        if !self.is_tuple() {
            return Err(self.expected(&format!("`{}`", usage("", &required, &optional))));
        }
        self.fields(required, optional)
    }

    /// The items of a call, which gives them either all in order or all by name.
    pub fn fields<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Parsed<([Self; R], [Option<Self>; O])> {
        let (mut needed, mut extra) = ([None; R], [None; O]);
        let names = || required.into_iter().chain(optional);
        let help = || format!("the form is `{}`", usage(self.text(), &required, &optional));
        let by_name = self.items().next().is_some_and(|first| first.kind() == Kind::Field);
        for (mut index, item) in self.items().enumerate() {
            if by_name != (item.kind() == Kind::Field) {
                return Err(item.refuse("either all items in parentheses have names, or none has"));
            }
            if by_name {
                let found = names().position(|name| name == item.text());
                index = found.ok_or_else(|| item.unknown("field", names()))?;
            }
            let Some(slot) = needed.iter_mut().chain(&mut extra).nth(index) else {
                return Err(item.refuse("this is one item too many").with_help(help()));
            };
            if slot.replace(if by_name { Node(&item.0[1..]) } else { item }).is_some() {
                return Err(item.refuse(format!("{} is given twice", quote(item.text()))));
            }
        }
        match needed.iter().position(Option::is_none) {
            Some(at) => {
                Err(self.refuse(format!("`{}` is missing", required[at])).with_help(help()))
            }
            None => Ok((needed.map(|node| node.unwrap_or(self)), extra)),
        }
    }

    /// The items of a call that has no optional ones.
    pub fn args<const N: usize>(self, names: [&str; N]) -> Parsed<[Self; N]> {
        Ok(self.fields(names, [])?.0)
    }
}

/// The blocks that have names.
#[derive(Default)]
pub(super) struct BlockNames<'a>(FxHashMap<&'a str, Block>);

impl<'a> BlockNames<'a> {
    pub fn declare(&mut self, name: Node<'a>, block: Block, function: &mut Function) -> Parsed<()> {
        if self.0.insert(name.string()?, block).is_some() {
            return Err(name.refuse(format!("two blocks are named {}", quote(name.text()))));
        }
        function.block_names.set(block, name.text());
        Ok(())
    }

    pub fn find(&self, name: Node) -> Parsed<Block> {
        let found = self.0.get(name.string()?).copied();
        found.ok_or_else(|| name.unknown("block", self.0.keys().copied()))
    }
}

/// The condition and the arms of an `If`, and its weights.
pub(super) fn branch_items(node: Node<'_>) -> Parsed<([Node<'_>; 3], Option<[u32; 2]>)> {
    let (items, [weights]) = node.fields(["condition", "then", "else"], ["weights"])?;
    let Some(weights) = weights else { return Ok((items, None)) };
    if weights.head() != "Weights" {
        return Err(weights.expected("`Weights(then, else)`"));
    }
    let [then, otherwise] = weights.args(["then", "else"])?;
    Ok((items, Some([then.integer()?, otherwise.integer()?])))
}

/// The items of a list that may be left out.
pub(super) fn optional_list(node: Option<Node<'_>>) -> Parsed<impl Iterator<Item = Node<'_>>> {
    Ok(node.map(Node::list).transpose()?.into_iter().flatten())
}

pub(super) fn variant_names<T>() -> impl Iterator<Item = &'static str>
where
    T: Copy + VariantArray + Into<&'static str>,
{
    T::VARIANTS.iter().map(|&variant| variant.into())
}

fn usage(head: &str, required: &[&str], optional: &[&str]) -> String {
    let optional = optional.iter().map(|name| format!("{name}?"));
    let items: Vec<_> = required.iter().map(ToString::to_string).chain(optional).collect();
    if items.is_empty() { head.into() } else { format!("{head}({})", items.join(", ")) }
}

/// A user's text in backquotes, on one line and of bounded length.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}...`", text[..end].escape_debug()),
        None => format!("`{}`", text.escape_debug()),
    }
}

/// Says that `name` is no known `what`, with the nearest of `known`, or else all if they are few.
pub fn unknown_name<'k>(
    pos: Option<Pos>,
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'k str>,
) -> Problem {
    let known: Vec<&str> = known.into_iter().collect();
    let help = match nearest(name, &known) {
        Some(nearest) => Some(format!("did you mean {}?", quote(nearest))),
        None if (1..=MAX_LISTED).contains(&known.len()) => {
            let mut all: Vec<_> = known.into_iter().map(quote).collect();
            all.sort();
            Some(format!("the choices are {}", all.join(", ")))
        }
        None => None,
    };
    Problem { help, ..Problem::invalid(pos, format!("unknown {what} {}", quote(name))) }
}

fn nearest<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    let length = name.chars().count();
    let reach = if length > MAX_QUOTED_CHARS { return None } else { length.div_ceil(3) };
    let lower = name.to_lowercase();
    let in_reach = known.iter().filter(|other| other.chars().count().abs_diff(length) <= reach);
    let ranked = in_reach.map(|&other| {
        let distance = strsim::osa_distance(&lower, &other.to_lowercase());
        (distance, (strsim::osa_distance(name, other), other.len().abs_diff(name.len())), other)
    });
    ranked.filter(|&(distance, ..)| distance <= reach && distance < length).min().map(|best| best.2)
}
