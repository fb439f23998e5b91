//! How many warps an SM keeps resident, by the rules of CUDA's `cuda_occupancy.h`.

use crate::Sm;

/// Lanes in a warp.
pub const WARP_LANES: u32 = 32;
/// The most general registers that a thread can declare.
pub const MAX_GPRS: u32 = 255;
/// Declared registers that the hardware keeps for the program counter, above the last one in use.
pub const RESERVED_GPRS: u32 = 2;
/// The most threads in a workgroup.
pub const MAX_WORKGROUP_THREADS: u32 = 1024;

/// An SM's registers are in four equal parts, and a warp lives in one of them.
const PARTS: u32 = 4;
const GPRS_PER_LANE_OF_A_PART: u32 = 512;
const GPR_GRANULE: u32 = 8;

/// The most registers that a thread can declare if a workgroup of `threads` is to launch at all.
pub fn gpr_cap(threads: u32) -> u32 {
    let warps_per_part = threads.div_ceil(WARP_LANES * PARTS).max(1);
    (GPRS_PER_LANE_OF_A_PART / warps_per_part / GPR_GRANULE * GPR_GRANULE).min(MAX_GPRS)
}

impl Sm {
    /// Resident warps for a shader that declares `gprs` registers and `shared_bytes` of shared memory.
    ///
    /// `threads` is the workgroup's size, or `None` for a graphics stage. Zero means no launch.
    #[doc(hidden)]
    pub fn resident_warps(self, gprs: u32, threads: Option<u32>, shared_bytes: u32) -> u32 {
        let row = self.row();
        let per_part = GPRS_PER_LANE_OF_A_PART / gprs.max(1).next_multiple_of(GPR_GRANULE);
        let warps = (PARTS * per_part).min(row.warps);
        let Some(threads) = threads else { return warps };

        let workgroup_warps = threads.div_ceil(WARP_LANES).max(1);
        let shared = (u64::from(shared_bytes) + u64::from(row.shared_reserve))
            .next_multiple_of(row.shared_granule.into());
        let by_shared = u64::from(row.shared_kib * 1024).checked_div(shared);
        let by_shared = by_shared.map_or(u32::MAX, |count| count as u32);
        row.workgroups.min(warps / workgroup_warps).min(by_shared) * workgroup_warps
    }

    /// The most registers that keep as many warps resident as `gprs` registers do.
    #[doc(hidden)]
    pub fn occupancy_step(self, gprs: u32, threads: Option<u32>, shared_bytes: u32) -> u32 {
        let warps = |gprs| self.resident_warps(gprs, threads, shared_bytes);
        let mut step = gprs.max(1).next_multiple_of(GPR_GRANULE);
        while step < MAX_GPRS && warps(step + GPR_GRANULE) == warps(gprs) {
            step += GPR_GRANULE;
        }
        step.min(MAX_GPRS)
    }

    /// The most shared memory that one workgroup can have.
    #[doc(hidden)]
    pub const fn max_shared_bytes(self) -> u32 {
        self.row().shared_kib * 1024 - self.row().shared_reserve
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_those_of_the_occupancy_calculator() {
        let steps = [
            (32, 64),
            (40, 48),
            (48, 40),
            (56, 36),
            (64, 32),
            (72, 28),
            (80, 24),
            (96, 20),
            (128, 16),
            (168, 12),
            (255, 8),
        ];
        let mut first = 1;
        for (last, warps) in steps {
            for gprs in first..=last {
                assert_eq!(Sm::Sm90.resident_warps(gprs, None, 0), warps);
                assert_eq!(Sm::Sm90.occupancy_step(gprs, None, 0), last);
            }
            first = last + 1;
        }
    }

    #[test]
    fn the_workgroup_caps_registers() {
        assert_eq!([1024, 800, 256, 1].map(gpr_cap), [64, 72, 255, 255]);
        for threads in 1..=MAX_WORKGROUP_THREADS {
            let cap = gpr_cap(threads);
            assert!(Sm::Sm86.resident_warps(cap, Some(threads), 0) > 0);
            assert!(cap == MAX_GPRS || Sm::Sm86.resident_warps(cap + 1, Some(threads), 0) == 0);
        }
    }

    #[test]
    fn shared_memory_and_the_workgroup_count_limit_warps() {
        assert_eq!(Sm::Sm86.resident_warps(16, Some(32), 0), 16);
        assert_eq!(Sm::Sm86.resident_warps(16, Some(128), 48 * 1024), 8);
        assert_eq!(Sm::Sm87.resident_warps(16, Some(128), 48 * 1024), 12);
        assert_eq!(Sm::Sm75.resident_warps(16, Some(128), 65 * 1024), 0);
    }
}
