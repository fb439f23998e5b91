//! What keeps a small shader or workload from taking unbounded time or memory.

/// The most bytes that a runner keeps for the registers and the local and shared memory of the
/// workgroups that it runs at one time.
pub const MAX_STATE_BYTES: u64 = 2 << 30;
/// A whole run may take this many times the step limit of one workgroup.
const RUN_FACTOR: u64 = 64;
/// Starting a workgroup counts as one instruction for so many bytes of its state.
const BYTES_PER_STEP: u64 = 1024;

/// Refuses a workgroup whose state is over [`MAX_STATE_BYTES`].
pub fn check_state(bytes: u64) -> Result<(), String> {
    let [needed, most] = [bytes, MAX_STATE_BYTES].map(|bytes| bytes.div_ceil(1 << 20));
    match needed <= most {
        true => Ok(()),
        false => {
            Err(format!("a workgroup's values and memory take {needed} MiB; the limit is {most}"))
        }
    }
}

/// The instructions that the workgroups of a run may take together.
pub struct Allowance {
    limit: u64,
    spent: u64,
    /// The cost of starting a workgroup.
    start: u64,
    /// The workgroups that have not ended.
    left: u64,
}

impl Allowance {
    /// For a run of `grid`, each of whose workgroups has `state_bytes`.
    pub fn new(step_limit: u64, grid: [u32; 3], state_bytes: u64) -> Self {
        Self {
            limit: step_limit.saturating_mul(RUN_FACTOR),
            spent: 0,
            start: 1 + state_bytes / BYTES_PER_STEP,
            left: grid.into_iter().map(u64::from).fold(1, u64::saturating_mul),
        }
    }

    /// Counts a workgroup that has ended. Fails as soon as the others cannot even be started.
    pub fn spend(&mut self, steps: u64) -> Result<(), String> {
        self.spent = self.spent.saturating_add(self.start).saturating_add(steps);
        self.left -= 1;
        let least = self.left.saturating_mul(self.start).saturating_add(self.spent);
        match self.left == 0 || least <= self.limit {
            true => Ok(()),
            false => Err(format!(
                "the run needs more than {} instructions, which is {RUN_FACTOR} times the step limit",
                self.limit
            )),
        }
    }
}
