//! The words that say how to run a shader, such as `groups=2 $angle=-3..3 ~sine=abs:5e-4`.
//!
//! `docs/testing.md` lists them.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, anyhow};

pub struct Directives(Vec<Directive>);

struct Directive {
    key: String,
    value: String,
    used: AtomicBool,
}

impl Directives {
    pub fn new(text: &str) -> Self {
        let words = text.split_whitespace().map(|word| word.split_once('=').unwrap_or((word, "")));
        let new = |key: &str, value: &str| Directive {
            key: key.into(),
            value: value.into(),
            used: false.into(),
        };
        // `$a|b=1` is short for `$a=1 $b=1`.
        let expanded = words.flat_map(|(key, value)| {
            let (prefix, names) = key.split_at(usize::from(key.starts_with(['$', '~', '!'])));
            names.split('|').map(move |name| new(&format!("{prefix}{name}"), value))
        });
        Self(expanded.collect())
    }

    /// The last value for `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        let matching = self.0.iter().filter(|directive| directive.key == key);
        let last = matching.inspect(|directive| directive.used.store(true, Relaxed)).last();
        last.map(|directive| directive.value.as_str())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The first of `names` that has a value under `prefix`, with that value.
    pub fn find<'n>(&self, prefix: &str, names: &[&'n str]) -> Option<(&'n str, &str)> {
        let mut names = names.iter().filter(|name| !name.is_empty());
        names.find_map(|name| Some((*name, self.get(&format!("{prefix}{name}"))?)))
    }

    /// The value of `key.NAME` for the first of `names` that has one, or else that of `key`.
    pub fn about(&self, key: &str, names: &[&str]) -> Option<&str> {
        self.find(&format!("{key}."), names).map(|(_, value)| value).or_else(|| self.get(key))
    }

    /// As [`Self::about`], for numbers joined by commas. Those left out are as in `numbers`.
    pub fn numbers<T: FromStr, const N: usize>(
        &self,
        key: &str,
        names: &[&str],
        mut numbers: [T; N],
    ) -> Result<[T; N]> {
        let texts = self.about(key, names).into_iter().flat_map(|value| value.split(','));
        for (number, text) in numbers.iter_mut().zip(texts) {
            *number = text.parse().map_err(|_| anyhow!("`{text}` is no number, in `{key}`"))?;
        }
        Ok(numbers)
    }

    /// The keys that nothing has asked for.
    pub fn unused(&self) -> Vec<&str> {
        self.0.iter().filter(|it| !it.used.load(Relaxed)).map(|it| it.key.as_str()).collect()
    }
}
