//! What sets one SM version's instruction set apart from another's.

bitflags::bitflags! {
    /// Capabilities and quirks of an SM version.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Uniform registers and predicates, and the integer instructions that write them.
        const UNIFORM_DATAPATH = 1 << 0;
        /// Arithmetic can read a constant bank directly, and `ULDC` exists. Without it, `LDC` and
        /// `LDCU` are the only readers.
        const BANK_OPERANDS = 1 << 1;
        /// A global access can name a memory descriptor in a pair of uniform registers.
        const MEMORY_DESCRIPTORS = 1 << 2;
        /// A convergence barrier is cleared with `BMOV` before `BSSY` sets it.
        const CLEAR_BARRIER_FIRST = 1 << 3;
        /// `I2FP`, a fixed-latency conversion of a 32-bit integer to f32.
        const FAST_INT_TO_FLOAT = 1 << 4;
        /// Integer minimum and maximum are `VIMNMX`, not `IMNMX`.
        const VIMNMX = 1 << 5;
        /// The offset of `BRA` is stored in two fields.
        const SPLIT_BRANCH_OFFSET = 1 << 6;
        /// Uniform register fields have 8 bits and `URZ` is 255. Without it they have 6, and it is 63.
        const WIDE_UNIFORM_FIELDS = 1 << 7;
    }
}
