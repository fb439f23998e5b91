//! The figures that are compared, and their sums and spread over a set of shaders.

use super::figures::Figures;
use super::{Budget, Row};

/// A figure of which less is better, unless it says otherwise.
pub struct Measure {
    pub name: &'static str,
    pub budget: Budget,
    pub value: fn(&Figures) -> u64,
    pub more_is_better: bool,
    /// Leaves out the shaders in which either binary has a loop.
    without_loops: bool,
}

const fn measure(name: &'static str, budget: Budget, value: fn(&Figures) -> u64) -> Measure {
    Measure { name, budget, value, more_is_better: false, without_loops: false }
}

pub const TIME: Measure = measure("compile time, µs", Budget::Free, |it| it.compile_us);
pub const INSTRUCTIONS: Measure = measure("instructions", Budget::Free, |it| it.instructions);
pub const CYCLES: Measure = measure("estimated cycles", Budget::Free, |it| it.cycles);
/// The model guesses how often a loop runs, which favours the compiler that unrolls fewer long ones.
const STRAIGHT_CYCLES: Measure =
    Measure { name: "cycles, with no loop", without_loops: true, ..CYCLES };
pub const WARPS: Measure =
    Measure { more_is_better: true, ..measure("resident warps", Budget::Free, |it| it.warps) };
const FREE_SPILLS: Measure = measure("spills", Budget::Free, |it| it.spills);
pub const SPILLS: Measure = measure("spills at 20 registers", Budget::Tight, |it| it.spills);
pub const WEIGHTED_SPILLS: Measure =
    measure("spills at 20, weighted", Budget::Tight, |it| it.weighted_spills);

pub const ALL: [Measure; 8] =
    [TIME, INSTRUCTIONS, CYCLES, STRAIGHT_CYCLES, WARPS, FREE_SPILLS, SPILLS, WEIGHTED_SPILLS];

/// One shader's figure: ours, and the one that it is held against.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub shader: &'a str,
    /// `None` if we cannot compile the shader.
    pub ours: Option<u64>,
    pub theirs: u64,
    /// Above 1 where ours is worse, and infinite for a failure.
    pub badness: f64,
}

impl Pair<'_> {
    /// Ours over theirs. So that every pair has one, 0 counts as 1/2.
    pub fn ratio(&self) -> Option<f64> {
        Some((self.ours? as f64).max(0.5) / (self.theirs as f64).max(0.5))
    }
}

/// A figure of some shaders, the worst first.
pub struct Pairs<'a>(pub Vec<Pair<'a>>);

impl Measure {
    /// Ours against NAK's.
    pub fn pairs<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) -> Pairs<'a> {
        self.pairs_against(rows, |row| Some(row.nak))
    }

    pub fn pairs_against<'a>(
        &self,
        rows: impl IntoIterator<Item = &'a Row>,
        other: impl Fn(&Row) -> Option<Figures>,
    ) -> Pairs<'a> {
        let pair = |row: &'a Row| {
            let (other, ours) = (other(row)?, row.sassafras);
            if self.without_loops && (other.has_loops || ours.is_some_and(|it| it.has_loops)) {
                return None;
            }
            let (ours, theirs) = (ours.as_ref().map(self.value), (self.value)(&other));
            let pair = Pair { shader: &row.shader, ours, theirs, badness: f64::INFINITY };
            let badness = pair.ratio().map(|it| if self.more_is_better { it.recip() } else { it });
            Some(Pair { badness: badness.unwrap_or(pair.badness), ..pair })
        };
        let rows = rows.into_iter().filter(|row| row.budget == self.budget);
        let mut pairs: Vec<_> = rows.filter_map(pair).collect();
        pairs.sort_by(|a, b| b.badness.total_cmp(&a.badness).then(a.shader.cmp(b.shader)));
        Pairs(pairs)
    }
}

impl Pairs<'_> {
    pub fn failed(&self) -> usize {
        self.0.iter().filter(|pair| pair.ours.is_none()).count()
    }

    /// Failures are among them.
    pub fn worse(&self) -> usize {
        self.0.iter().filter(|pair| pair.badness > 1.0).count()
    }

    pub fn better(&self) -> usize {
        self.0.iter().filter(|pair| pair.badness < 1.0).count()
    }

    /// Ours and theirs, over the shaders that we compile.
    pub fn totals(&self) -> [u64; 2] {
        let both = self.0.iter().filter_map(|pair| Some([pair.ours?, pair.theirs]));
        both.fold([0; 2], |sum, pair| [0, 1].map(|side| sum[side].saturating_add(pair[side])))
    }

    /// The ratio of the totals.
    pub fn ratio(&self) -> Option<f64> {
        let [ours, theirs] = self.totals();
        (theirs > 0).then(|| ours as f64 / theirs as f64)
    }

    /// The ratios of the shaders where either figure is not 0, the least first.
    pub fn ratios(&self) -> Vec<f64> {
        let present = self.0.iter().filter(|pair| pair.ours != Some(0) || pair.theirs > 0);
        let mut ratios: Vec<f64> = present.filter_map(Pair::ratio).collect();
        ratios.sort_by(f64::total_cmp);
        ratios
    }

    pub fn geometric_mean(&self) -> Option<f64> {
        let ratios = self.ratios();
        let logs: f64 = ratios.iter().map(|ratio| ratio.ln()).sum();
        (!ratios.is_empty()).then(|| (logs / ratios.len() as f64).exp())
    }
}

/// The rows of each source of the corpus that has any.
pub fn by_source(rows: &[Row]) -> impl Iterator<Item = (&'static str, Vec<&Row>)> {
    let of = |source| rows.iter().filter(move |row| row.shader.split('/').next() == Some(source));
    let all =
        crate::corpus::SOURCES.iter().map(move |it| (it.name, of(it.name).collect::<Vec<_>>()));
    all.filter(|(_, rows)| !rows.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(shader: &str, ours: Option<u64>, theirs: u64) -> Row {
        let figures = |count| Figures { instructions: count, warps: count, ..Figures::default() };
        let (nak, sassafras) = (figures(theirs), ours.map(figures));
        Row { shader: shader.into(), sm: 86, budget: Budget::Free, nak, sassafras }
    }

    #[test]
    fn a_failure_is_the_worst_whichever_way_a_figure_points() {
        let rows = [row("less", Some(10), 40), row("failed", None, 7), row("more", Some(20), 10)];
        let order =
            |pairs: &Pairs| pairs.0.iter().map(|it| it.shader).collect::<Vec<_>>().join(" ");
        let (instructions, warps) = (INSTRUCTIONS.pairs(&rows), WARPS.pairs(&rows));
        assert_eq!(order(&instructions), "failed more less");
        assert_eq!(order(&warps), "failed less more");
        assert_eq!((instructions.failed(), instructions.worse(), instructions.better()), (1, 2, 1));
        assert_eq!((instructions.ratio(), instructions.ratios()), (Some(0.6), vec![0.25, 2.0]));
        assert!(SPILLS.pairs(&rows).0.is_empty());
    }
}
