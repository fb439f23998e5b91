//! The optimiser's tests. The interpreter is the judge: a shader must give the same before and after.

mod cases;
mod random;
mod scale;

use sassafras_ir::{Shader, ron, verify};
use sassafras_opt::{self as opt, Budget};
use sassafras_sm::Sm;

const BUDGET: Budget = Budget { sm: Sm::Sm86, gprs: 255 };

type Pass = (&'static str, fn(&mut Shader));

/// In the order of the pass table.
const PASSES: [Pass; 8] = [
    ("simplify", opt::simplify),
    ("unroll", opt::unroll),
    ("flatten", opt::flatten),
    ("join", |shader| opt::join(shader, BUDGET)),
    ("fuse", opt::fuse),
    ("hoist", |shader| opt::hoist(shader, BUDGET)),
    ("relieve", |shader| opt::relieve(shader, Budget { gprs: 24, ..BUDGET })),
    ("exits", opt::shorten_exits),
];

/// Runs the passes that `wanted` names, and the verifier after each.
fn optimised(shader: &Shader, mut wanted: impl FnMut(&str) -> bool) -> Result<Shader, String> {
    let mut shader = shader.clone();
    for (name, pass) in PASSES.into_iter().filter(|(name, _)| wanted(name)) {
        pass(&mut shader);
        verify(&shader)
            .map_err(|problem| format!("{name}: {}\n{}", problem.message, ron::write(&shader)))?;
    }
    Ok(shader)
}
