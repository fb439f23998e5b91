//! Turns RON text into a flat tree of tokens, each with its position.
//!
//! Serde cannot do this job: where a value may be a string, a number or a call, it drops the call's
//! name, and it keeps no positions. The text is read once, with no lookahead past one token.
//!
//! Ensures: the `ron` crate parses whatever is accepted here and has well-formed numbers.

use std::borrow::Cow;
use std::num::NonZeroU32;

use super::{MAX_NESTING, MAX_TOKENS, Parsed};
use crate::{Pos, Problem};

/// A literal is read again for each component that it fills. Any `F32` can be spelled out in this many.
const MAX_NUMBER_BYTES: usize = 160;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    String,
    Number,
    /// An identifier with no parentheses after it.
    Word,
    /// Items in parentheses, after a name that may be empty.
    Call,
    List,
    /// A name, with its value as the only item.
    Field,
}

/// One node of the tree. Its descendants follow it directly.
#[derive(Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// The name, the digits, or the string's contents.
    pub text: Cow<'a, str>,
    pub pos: Pos,
    /// This token and its descendants.
    pub size: u32,
}

/// Gives the tokens up to the first error, and that error.
pub(super) fn parse(text: &str) -> (Vec<Token<'_>>, Parsed<()>) {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let start = Pos { line: NonZeroU32::MIN, column: 1, file: 0 };
    let tokens = Vec::with_capacity((text.len() / 12).min(MAX_TOKENS));
    let mut parser = Parser { text, at: 0, located: (0, start), tokens };
    let result = parser.document();
    (parser.tokens, result)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// The last offset whose position was asked for, and that position.
    located: (usize, Pos),
    tokens: Vec<Token<'a>>,
}

impl<'a> Parser<'a> {
    fn document(&mut self) -> Parsed<()> {
        self.skip_blanks()?;
        self.value(0)?;
        if self.at < self.text.len() { Err(self.expected("the end of the file")) } else { Ok(()) }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn pos(&mut self) -> Pos {
        let (from, mut pos) = self.located;
        for &byte in &self.text.as_bytes()[from..self.at] {
            if byte == b'\n' {
                pos = Pos { line: pos.line.saturating_add(1), column: 1, ..pos };
            } else {
                pos.column += u32::from(byte & 0xc0 != 0x80);
            }
        }
        self.located = (self.at, pos);
        pos
    }

    fn refuse(&mut self, message: impl Into<String>) -> Problem {
        Problem::invalid(Some(self.pos()), message)
    }

    fn expected(&mut self, wanted: &str) -> Problem {
        let found = match self.rest().chars().next() {
            None => "the end of the file".into(),
            Some(found) if found.is_ascii_graphic() => format!("`{found}`"),
            Some(found) => format!("the character U+{:04X}", u32::from(found)),
        };
        self.refuse(format!("expected {wanted}, but found {found}"))
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Steps over `byte` and the blanks after it, if it is next.
    fn eat(&mut self, byte: u8) -> Parsed<bool> {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.at += 1;
            self.skip_blanks()?;
        }
        Ok(is_next)
    }

    fn skip_blanks(&mut self) -> Parsed<()> {
        loop {
            match self.text.as_bytes()[self.at..] {
                [byte, ..] if byte.is_ascii_whitespace() => self.at += 1,
                [b'/', b'/', ..] => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                [b'/', b'*', ..] => self.skip_block_comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn skip_block_comment(&mut self) -> Parsed<()> {
        let (mut end, mut depth) = (self.at + 2, 1);
        while depth > 0 {
            match self.text.as_bytes()[end..] {
                [b'/', b'*', ..] => (end, depth) = (end + 2, depth + 1),
                [b'*', b'/', ..] => (end, depth) = (end + 2, depth - 1),
                [_, ..] => end += 1,
                [] => return Err(self.refuse("this comment is never closed")),
            }
        }
        self.at = end;
        Ok(())
    }

    /// Reads a value, or a field, and the blanks after it.
    fn value(&mut self, depth: usize) -> Parsed<()> {
        let (index, pos) = (self.tokens.len(), self.pos());
        if depth > MAX_NESTING {
            return Err(Problem::limit(Some(pos), format!("nested more than {MAX_NESTING} deep")));
        } else if index == MAX_TOKENS {
            let message = format!("the text has more than {MAX_TOKENS} items");
            return Err(Problem::limit(Some(pos), message));
        }
        let (mut kind, text) = match self.text.as_bytes()[self.at..] {
            [b'"', ..] | [b'r', b'"' | b'#', ..] => (Kind::String, self.string()?),
            [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => (Kind::Number, self.number()?.into()),
            [b'[', ..] => (Kind::List, "".into()),
            [b'(' | b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                (Kind::Word, word.into())
            }
            _ => return Err(self.expected("a value")),
        };
        self.skip_blanks()?;
        match (kind, self.peek()) {
            (Kind::Word, Some(b'(')) => kind = Kind::Call,
            (Kind::Word, Some(b':')) => kind = Kind::Field,
            (Kind::Word, _) if matches!(&*text, "inf" | "NaN") => kind = Kind::Number,
            _ => {}
        }
        self.tokens.push(Token { kind, text, pos, size: 1 });
        match kind {
            Kind::String | Kind::Number | Kind::Word => return Ok(()),
            Kind::Call => self.items(b')', pos, depth)?,
            Kind::List => self.items(b']', pos, depth)?,
            Kind::Field => {
                self.eat(b':')?;
                self.value(depth + 1)?;
            }
        }
        self.tokens[index].size = (self.tokens.len() - index) as u32;
        Ok(())
    }

    fn items(&mut self, close: u8, opened: Pos, depth: usize) -> Parsed<()> {
        self.at += 1;
        self.skip_blanks()?;
        while !self.eat(close)? {
            if self.peek().is_some() {
                self.value(depth + 1)?;
            }
            if !self.eat(b',')? && self.peek() != Some(close) {
                let (close, Pos { line, column, .. }) = (char::from(close), opened);
                let help = format!("`{close}` would close what starts at {line}:{column}");
                return Err(self.expected(&format!("`,` or `{close}`")).with_help(help));
            }
        }
        Ok(())
    }

    /// Takes all that may belong to a number. Its spelling is checked once its type is known.
    fn number(&mut self) -> Parsed<&'a str> {
        let (start, pos) = (self.at, self.pos());
        self.at += 1;
        self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte));
        if self.at - start > MAX_NUMBER_BYTES {
            let message = format!("a number has at most {MAX_NUMBER_BYTES} characters");
            return Err(Problem::limit(Some(pos), message));
        }
        Ok(&self.text[start..self.at])
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let rest = self.rest();
        if let Some(body) = rest.strip_prefix('"') {
            let end = body.bytes().position(|byte| matches!(byte, b'"' | b'\\' | b'\n'));
            match end.map(|end| (end, body.as_bytes()[end])) {
                Some((end, b'"')) => {
                    self.at += end + 2;
                    return Ok(body[..end].into());
                }
                Some((_, b'\\')) => {}
                _ => return Err(self.refuse("this string is not closed on its line")),
            }
        }
        let decoded = ron::Deserializer::from_str(rest).map_err(|error| error.code).and_then(
            |mut deserializer| {
                let string: String = serde::Deserialize::deserialize(&mut deserializer)?;
                Ok((string, deserializer.remainder().len()))
            },
        );
        let (string, left) =
            decoded.map_err(|error| self.refuse(format!("this string is malformed: {error}")))?;
        self.at = self.text.len() - left;
        Ok(string.into())
    }
}
