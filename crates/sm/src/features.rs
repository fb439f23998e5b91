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
        /// ptxas loads every constant into a register first, even where a bank operand would encode.
        const LOADS_CONSTANTS = 1 << 8;
        /// `MUFU.TANH`, and `MUFU` of f16 values.
        const HALF_FUNCTIONS = 1 << 9;
        /// `F2FP` can pack 8-bit floats too, and so its name has its types.
        const EIGHT_BIT_FLOATS = 1 << 10;
        /// f32 arithmetic has a second pipe, beside the one that it shares with `IMAD`.
        const SECOND_FLOAT_PIPE = 1 << 11;
        /// That second pipe also moves, selects and compares.
        const SELECTS_ON_FLOAT_PIPE = 1 << 12;
        /// A program starts by passing a full mask through all convergence barriers, which leaves
        /// them clear. ptxas does it only while `UR2` is zero, and then sets that register.
        const CLEAR_BARRIERS_AT_START = 1 << 13;
        /// `IMNMX` exists. Without it, a minimum is a comparison and a select.
        const INTEGER_MIN_MAX = 1 << 14;
        /// `IMAD.HI` exists. Without it, a high product is the upper half of `IMAD.WIDE`.
        const HIGH_MULTIPLY = 1 << 15;
        /// Thread block clusters. A fence beyond the workgroup also needs `CGAERRBAR`.
        const CLUSTERS = 1 << 16;
        /// Additions, comparisons, selects and moves of 64-bit integers.
        const WIDE_INTEGERS = 1 << 17;
        /// f32 arithmetic on the uniform datapath.
        const UNIFORM_FLOATS = 1 << 18;
        /// The encodings and names that changed at SM80.
        const AMPERE_ENCODING = 1 << 19;
        /// The encodings and names that changed at SM90.
        const HOPPER_ENCODING = 1 << 20;
        /// The encodings and names that changed at SM100.
        const BLACKWELL_ENCODING = 1 << 21;
    }
}
