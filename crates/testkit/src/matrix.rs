//! The SM matrix: every sample, for every SM version and register budget in `ci/matrix.ron`.

use std::fmt;

use sassafras::{Compiled, Options, Shader, Sm, compile};
use sassafras_sim::Order;
use sassafras_workload::Outcome;
use serde::Deserialize;

use crate::{Sample, simulate};

/// Both fixed orders of lanes and warps, and one in which some lag far behind.
const ORDERS: [Order; 3] = [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(1)];

/// The contents of `ci/matrix.ron`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matrix {
    sms: Vec<u32>,
    pub budgets: Vec<Budget>,
}

/// A bound on the declared register count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Budget {
    /// The compiler chooses.
    Default,
    Registers(u32),
}

impl Budget {
    pub fn max_regs(self) -> Option<u32> {
        if let Self::Registers(count) = self { Some(count) } else { None }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.max_regs().map_or("default".into(), |count| format!("{count} registers")))
    }
}

impl Matrix {
    pub fn load() -> Self {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ci/matrix.ron");
        let text = std::fs::read_to_string(path).expect("this runs in the repository");
        ron::from_str(&text).expect("ci/matrix.ron is well formed")
    }

    pub fn sms(&self) -> impl Iterator<Item = Sm> {
        self.sms
            .iter()
            .map(|&number| Sm::from_number(number).expect("ci/matrix.ron lists known SMs"))
    }
}

/// A sample with the two outcomes that its code must match.
pub struct Case {
    pub sample: Sample,
    shader: Shader,
    judges: [(&'static str, Outcome); 2],
}

impl Case {
    pub fn new(sample: Sample) -> Result<Self, String> {
        let named = |error: &dyn fmt::Display| format!("{}: {error}", sample.name);
        let shader = Shader::from_ron(sample.text).map_err(|error| named(&error))?;
        let interpreted = sassafras_interp::run(&sample.shader, &sample.workload)
            .map_err(|error| named(&error))?;
        let judges = [("reference", sample.expected()), ("interpreter", interpreted)];
        Ok(Self { sample, shader, judges })
    }

    /// Compiles with every check, and runs the code on the simulator in each order.
    pub fn check(&self, sm: Sm, budget: Budget) -> Result<Compiled, String> {
        let options = Options::new(sm).max_regs(budget.max_regs()).check(true);
        let compiled = compile(&self.shader, &options).map_err(|error| error.to_string())?;
        let gprs = compiled.stats().gprs;
        if budget.max_regs().is_some_and(|limit| gprs > limit) {
            return Err(format!("the code declares {gprs} registers"));
        }
        for order in ORDERS {
            let options = sassafras_sim::Options { order, ..Default::default() };
            let run = simulate(&compiled, &self.sample.workload, &options)
                .map_err(|fault| format!("{order:?}: {fault}"))?;
            for (judge, expected) in &self.judges {
                (self.sample.compare(&run.outcome, expected)).map_err(|difference| {
                    format!("{order:?}: {difference} as the {judge} has it")
                })?;
            }
        }
        Ok(compiled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    fn case(name: &str) -> Case {
        Case::new(samples().into_iter().find(|sample| sample.name == name).unwrap()).unwrap()
    }

    #[test]
    fn the_matrix_has_every_sm_and_both_required_budgets() {
        let matrix = Matrix::load();
        assert_eq!(matrix.sms().collect::<Vec<_>>(), Sm::ALL);
        assert!(
            [Budget::Default, Budget::Registers(24)].iter().all(|b| matrix.budgets.contains(b))
        );
    }

    #[test]
    fn every_cell_passes() {
        let matrix = Matrix::load();
        let mut failures = Vec::new();
        for case in samples().into_iter().map(|sample| Case::new(sample).unwrap()) {
            for (sm, &budget) in
                matrix.sms().flat_map(|sm| matrix.budgets.iter().map(move |b| (sm, b)))
            {
                let failure = case.check(sm, budget).err();
                failures.extend(
                    failure.map(|why| format!("{}, {sm}, {budget}: {why}", case.sample.name)),
                );
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }

    #[test]
    fn a_shader_that_computes_something_else_fails() {
        let mut case = case("saxpy");
        let wrong =
            case.sample.text.replace(r#"FFma("a", "xi", "yi")"#, r#"FFma("a", "yi", "xi")"#);
        case.shader = Shader::from_ron(&wrong).unwrap();
        let why = case.check(Sm::Sm86, Budget::Default).unwrap_err();
        assert_eq!(why, "TakenFirst: y[0] is 1.0, not 0.5 as the reference has it");
    }

    #[test]
    fn the_matrix_multiply_spills_only_under_a_budget() {
        let case = case("matmul");
        let stats = |budget| *case.check(Sm::Sm86, budget).unwrap().stats();
        let (free, tight) = (stats(Budget::Default), stats(Budget::Registers(24)));
        assert!(free.gprs > 64 && free.spill_stores == 0, "{free:?}");
        assert!(tight.spill_stores > 0, "{tight:?}");
    }
}
