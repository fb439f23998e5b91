//! Small PTX kernels, each around a few statements.

use sassafras_sm::Sm;

/// Where a kernel's inputs come from.
#[derive(Clone, Copy)]
pub enum Inputs {
    /// Loaded by each lane.
    PerLane,
    /// Parameters, so that ptxas can use constant operands and the uniform datapath.
    Uniform,
}

/// A module around some kernels, with the constant array `table`.
pub fn module(sm: Sm, kernels: &str) -> String {
    format!(
        ".version 8.8\n.target sm_{}\n.address_size 64\n\
         .const .align 16 .b8 table[64] = {{1, 2, 3}};\n{kernels}",
        sm.number()
    )
}

/// A kernel of 64 threads that runs `body` and stores the 32-bit `r` and the 64-bit `R`.
///
/// The body has the inputs `a`, `b` and `c` of 32 bits and `A`, `B` and `C` of 64, the temporaries
/// `t` and `u`, `x` and `y` of 16 bits, the predicates `p` and `q`, and the arrays `tile` in shared
/// memory and `frame` in local memory.
pub fn kernel(name: &str, inputs: Inputs, body: &str) -> String {
    let load = match inputs {
        Inputs::PerLane => {
            "ld.global.v2.u32 {a, b}, [out]; ld.global.u32 c, [out+8];
             ld.global.v2.u64 {A, B}, [out+16]; ld.global.u64 C, [out+32];"
        }
        Inputs::Uniform => {
            "ld.param.u32 a, [pa]; ld.param.u32 b, [pb]; ld.param.u32 c, [pc];
             ld.param.u64 A, [pA]; ld.param.u64 B, [pB]; ld.param.u64 C, [pC];"
        }
    };
    format!(
        ".visible .entry {name}(.param .u64 pout, .param .u32 pa, .param .u32 pb, .param .u32 pc,
            .param .u64 pA, .param .u64 pB, .param .u64 pC) .reqntid 32, 2, 1 {{
         .reg .b32 r, a, b, c, t, u; .reg .b64 R, A, B, C, out; .reg .b16 x, y; .reg .pred p, q;
         .shared .align 16 .b8 tile[512]; .local .align 16 .b8 frame[64];
         ld.param.u64 out, [pout]; cvta.to.global.u64 out, out;
         mov.u32 t, %tid.x; mad.wide.u32 out, t, 64, out;
         {load} mov.u32 r, 0; mov.u64 R, 0;
         {body}
         mov.u32 t, %tid.y; xor.b32 r, r, t; st.global.u32 [out+48], r; st.global.u64 [out+56], R;
         ret; }}\n"
    )
}
