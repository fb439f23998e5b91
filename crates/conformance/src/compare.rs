//! Holds one run's results against another's, each scalar under its own type and tolerance.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};
use fastrand::Rng;

use crate::directives::Directives;
use crate::inputs::{Inputs, Results};
use crate::module::Word;
use crate::number::{Scalar, Tolerance};

/// How many differing members an error shows.
const SHOWN: usize = 8;

pub struct Comparison<'a> {
    pub inputs: &'a Inputs<'a>,
    pub outputs: &'a [Word],
    pub directives: &'a Directives,
}

/// One scalar of the results.
struct Place<'a> {
    /// The names by which directives know it, the most specific first.
    names: [&'a str; 3],
    scalar: Scalar,
    /// Its bits before the run, if it is in memory.
    before: Option<u64>,
    ours: u64,
    theirs: u64,
}

/// What has been seen of the scalars that share their names.
#[derive(Default)]
struct Member<'a> {
    tolerance: Tolerance,
    /// The values that a `!` directive demands.
    demanded: Option<&'a str>,
    seen: usize,
}

#[derive(Default)]
struct Tally<'a> {
    members: HashMap<[&'a str; 3], Member<'a>>,
    /// For each member, its first difference and how many it has.
    differences: BTreeMap<String, (String, usize)>,
    bytes: usize,
    ordinary_bytes: usize,
}

impl<'a> Comparison<'a> {
    /// Gives the number of bytes that the shader wrote and that were compared. To have none is an
    /// error, and so is to have little else than zeros, NaNs and infinities.
    pub fn check(&self, ours: &Results, theirs: &Results) -> Result<usize> {
        let mut tally = Tally::default();
        self.buffers(&mut tally, ours, theirs)?;
        self.images(&mut tally, ours, theirs)?;
        self.invocations(&mut tally, ours, theirs)?;
        let lines = tally.differences.iter().take(SHOWN);
        let lines = lines.map(|(_, (first, count))| format!("\n  {first} ({count} such)"));
        ensure!(tally.differences.is_empty(), "results differ{}", lines.collect::<String>());
        let Tally { bytes, ordinary_bytes, .. } = tally;
        ensure!(bytes > 0, "the shader wrote nothing to compare");
        ensure!(
            ordinary_bytes * 16 >= bytes || self.directives.has("plain"),
            "the results are nearly all 0 or not finite"
        );
        Ok(bytes)
    }

    fn buffers(&self, tally: &mut Tally<'a>, ours: &Results, theirs: &Results) -> Result<()> {
        for (index, buffer) in self.inputs.buffers.iter().enumerate().skip(1) {
            let sides = [&buffer.bytes, &ours.buffers[index], &theirs.buffers[index]];
            let mut gaps = sides[1].clone();
            for leaf in &buffer.leaves {
                let [before, ours, theirs] =
                    sides.map(|bytes| leaf.scalar.read(&bytes[leaf.offset..]));
                let names = [leaf.name, &buffer.names[0], &buffer.names[1]];
                self.scalar(
                    tally,
                    Place { names, scalar: leaf.scalar, before: Some(before), ours, theirs },
                )?;
                leaf.scalar.write(&mut gaps[leaf.offset..], theirs);
            }
            if let Some(at) = gaps.iter().zip(sides[2]).position(|(ours, theirs)| ours != theirs) {
                bail!("byte {at} of {}, which is in no member, differs", buffer.names.join(""));
            }
        }
        Ok(())
    }

    fn images(&self, tally: &mut Tally<'a>, ours: &Results, theirs: &Results) -> Result<()> {
        for (index, image) in self.inputs.images.iter().enumerate().filter(|(_, it)| it.is_output())
        {
            let (sides, scalar) =
                ([&image.bytes, &ours.images[index], &theirs.images[index]], image.format.scalar);
            for offset in (0..image.bytes.len()).step_by(scalar.bytes()) {
                let [before, ours, theirs] = sides.map(|bytes| scalar.read(&bytes[offset..]));
                let names = [image.names[0].as_str(), &image.names[1], ""];
                self.scalar(tally, Place { names, scalar, before: Some(before), ours, theirs })?;
            }
        }
        Ok(())
    }

    fn invocations(&self, tally: &mut Tally<'a>, ours: &Results, theirs: &Results) -> Result<()> {
        ensure!(ours.outputs.len() == theirs.outputs.len(), "the counts of invocations differ");
        for (index, pair) in ours.outputs.iter().zip(&theirs.outputs).enumerate() {
            let (ours, theirs) = match pair {
                (Some(ours), Some(theirs)) => (ours, theirs),
                (ours, theirs) if ours == theirs || self.outputs.is_empty() => continue,
                (Some(_), _) => bail!("pixel {index} is drawn, but should not be"),
                (None, _) => bail!("pixel {index} is not drawn, but should be"),
            };
            for (word, (&ours, &theirs)) in self.outputs.iter().zip(ours.iter().zip(theirs)) {
                let scalar = if word.scalar.bits() == 32 { word.scalar } else { Scalar::U32 };
                let (names, ours, theirs) =
                    ([word.name.as_str(), "@", ""], ours.into(), theirs.into());
                self.scalar(tally, Place { names, scalar, before: None, ours, theirs })?;
            }
        }
        Ok(())
    }

    fn member(&self, names: &[&str]) -> Result<Member<'a>> {
        let tolerance =
            self.directives.find("~", names).map(|it| it.1).or(self.directives.get("~"));
        Ok(Member {
            tolerance: tolerance.map(Tolerance::parse).transpose()?.unwrap_or_default(),
            demanded: self.directives.find("!", names).map(|it| it.1),
            seen: 0,
        })
    }

    fn scalar(&self, tally: &mut Tally<'a>, place: Place<'a>) -> Result<()> {
        let Place { names, scalar, before, ours, theirs } = place;
        let member = match tally.members.entry(names) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.member(&names)?),
        };
        let index = member.seen;
        member.seen += 1;
        let demanded =
            member.demanded.map(|it| scalar.draw(it, index, &mut Rng::with_seed(0))).transpose()?;
        if before != Some(theirs) && !member.tolerance.ignored {
            tally.bytes += scalar.bytes();
            let is_ordinary = scalar.value(theirs).is_normal() || demanded.is_some();
            tally.ordinary_bytes += if is_ordinary { scalar.bytes() } else { 0 };
        }
        let (right, whose) = demanded.map_or((theirs, ""), |value| (value, "the test's "));
        if !member.tolerance.accepts(scalar, ours, right) {
            let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
            let first = || {
                (
                    format!(
                        "{name}[{index}] is {}, not {whose}{}",
                        scalar.show(ours),
                        scalar.show(right)
                    ),
                    0,
                )
            };
            tally.differences.entry(name.into()).or_insert_with(first).1 += 1;
        }
        Ok(())
    }
}
