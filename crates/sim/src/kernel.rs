//! A program that is checked and decoded, and can be launched any number of times from any thread.

use std::fmt;

use sassafras_isa::decode_all;
use sassafras_sm::{MAX_WORKGROUP_THREADS, Sm, WARP_LANES, gpr_cap};
use sassafras_workload::check_state;

use crate::exec::{Operation, Plan};
use crate::registers::Layout;
use crate::{Banks, Fault, Mode, Program, Stage};

/// The most local memory that a thread can have.
const MAX_LOCAL_BYTES: u32 = 512 << 10;

/// The fields that [`Program`] also has mean the same.
pub struct Kernel {
    pub(crate) sm: Sm,
    pub(crate) mode: Mode,
    pub(crate) stage: Stage,
    /// Threads along each axis. In a graphics stage each warp is a workgroup.
    pub(crate) workgroup: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) local_bytes: u32,
    pub(crate) param_offset: u32,
    pub(crate) constants: Vec<(u8, Vec<u8>)>,
    pub(crate) layout: Layout,
    /// One for each instruction.
    pub(crate) code: Vec<Plan>,
    pub(crate) operations: Vec<Operation>,
}

impl Kernel {
    /// Refuses a program that no GPU would launch.
    pub fn new(program: &Program, mode: Mode) -> Result<Self, Fault> {
        let workgroup = match program.stage {
            Stage::Compute { workgroup } => workgroup,
            _ => [WARP_LANES, 1, 1],
        };
        check_limits(program, workgroup)?;
        let code =
            decode_all(program.sm, program.code).map_err(|it| Fault::launch(it.to_string()))?;
        if code.is_empty() {
            return Err(Fault::launch("there is no code"));
        }
        let (mut layout, mut operations) = (Layout::new(program.sm, program.gprs), Vec::new());
        // These are boxed first, so that the operations' closures come to lie side by side.
        let code: Vec<_> = code.into_iter().map(Box::new).collect();
        let plan =
            |instruction| Plan::new(instruction, program, mode, &mut layout, &mut operations);
        let code = code.into_iter().map(plan).collect();
        let kernel = Self {
            sm: program.sm,
            mode,
            stage: program.stage.clone(),
            workgroup,
            shared_bytes: program.shared_bytes,
            local_bytes: program.local_bytes,
            param_offset: program.param_offset,
            constants: program.constants.iter().map(|&(bank, it)| (bank, it.into())).collect(),
            layout,
            code,
            operations,
        };
        check_state(kernel.state_bytes()).map_err(Fault::launch)?;
        Ok(kernel)
    }

    /// The constant banks for a launch of `grid`, with `params` in their place.
    pub fn banks(&self, grid: [u32; 3], params: &[u8]) -> Banks {
        let mut banks = Banks::new(self, grid);
        banks.place(0, self.param_offset as usize, params);
        banks
    }

    /// The threads of a workgroup.
    pub(crate) fn threads(&self) -> u32 {
        self.workgroup.iter().product()
    }

    /// The host's memory that one workgroup takes. Strict mode keeps poison beside each word of memory.
    pub(crate) fn state_bytes(&self) -> u64 {
        let planes = if self.mode == Mode::Strict { 2 } else { 1 };
        let warp = self.layout.bytes() + planes * u64::from(self.frame_bytes() * WARP_LANES);
        u64::from(self.threads().div_ceil(WARP_LANES)) * warp
            + planes * u64::from(self.shared_bytes)
    }

    pub(crate) fn has_cuda_constants(&self) -> bool {
        self.param_offset != 0
    }

    /// The local memory that is kept for a lane, in whole 16-byte units.
    pub(crate) fn frame_bytes(&self) -> u32 {
        self.local_bytes.next_multiple_of(16)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} instructions for {})", self.code.len(), self.sm)
    }
}

fn check_limits(program: &Program, workgroup: [u32; 3]) -> Result<(), Fault> {
    let at_most = |what: &str, value: u32, limit: u32| match value <= limit {
        true => Ok(()),
        false => Err(Fault::launch(format!("{what}: {value} is over the limit of {limit}"))),
    };
    let threads = workgroup.into_iter().fold(1, u32::saturating_mul);
    if threads == 0 {
        return Err(Fault::launch("the workgroup has no threads"));
    }
    at_most("threads in a workgroup", threads, MAX_WORKGROUP_THREADS)?;
    at_most("registers", program.gprs, gpr_cap(threads))?;
    at_most("local bytes", program.local_bytes, MAX_LOCAL_BYTES)?;
    at_most("shared bytes", program.shared_bytes, program.sm.max_shared_bytes())?;
    at_most("offset of the parameters", program.param_offset, Banks::BYTES)
}
