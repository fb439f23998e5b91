//! One of an SM's four schedulers, with its pipes, its two register banks and its reuse caches.
//!
//! A bank gives one register in each cycle, and an instruction has three cycles to read its operands.
//! One that cannot holds up all that follow.

use strum::EnumCount;

use super::costs::{Cost, Port};

const BANKS: usize = 2;
const REUSE_SLOTS: usize = 3;
const READ_WINDOW: u64 = 3;

#[derive(Default)]
pub struct Partition {
    /// The resident warps, oldest first.
    pub warps: Vec<usize>,
    /// The warp that issued last.
    pub current: Option<usize>,
    /// Nothing can issue before this cycle.
    pub wakes_at: u64,
    port_free_at: [u64; Port::COUNT],
    bank_free_at: [u64; BANKS],
    /// The warp and the register in each reuse cache.
    reused: [[Option<(usize, u8)>; BANKS]; REUSE_SLOTS],
    pub port_cycles: [u64; Port::COUNT],
    /// Cycles in which an instruction issued.
    pub issued: u64,
    /// Cycles in which none could, for want of a bank.
    pub bank_stalls: u64,
}

impl Partition {
    fn port_for(&self, cost: &Cost, now: u64) -> usize {
        let ports = cost.ports.iter().map(|&port| port as usize);
        ports.min_by_key(|&port| self.port_free_at[port].max(now)).expect("there is a port")
    }

    /// The first cycle in which a port takes the instruction.
    pub fn accepts_at(&self, cost: &Cost) -> u64 {
        self.port_free_at[self.port_for(cost, 0)].saturating_sub(cost.queue)
    }

    /// The first cycle in which the banks let another instruction issue.
    pub fn reads_until(&self) -> u64 {
        (self.bank_free_at.into_iter().fold(0, u64::max) + 1).saturating_sub(READ_WINDOW)
    }

    /// Gives the cycle of the instruction's turn in its port.
    pub fn issue(&mut self, warp: usize, cost: &Cost, now: u64) -> u64 {
        for operand in &cost.operands {
            let (bank, held) = (usize::from(operand.register) % BANKS, (warp, operand.register));
            let is_cached = operand.reuse.is_some_and(|(slot, stays)| {
                let entry = &mut self.reused[usize::from(slot)][bank];
                std::mem::replace(entry, stays.then_some(held)) == Some(held)
            });
            if !is_cached {
                self.bank_free_at[bank] = self.bank_free_at[bank].max(now) + 1;
            }
        }
        self.wakes_at = self.reads_until().max(now + 1);
        self.bank_stalls += self.wakes_at - (now + 1);
        self.issued += 1;
        self.current = Some(warp);

        let port = self.port_for(cost, now);
        let start = self.port_free_at[port].max(now);
        self.port_free_at[port] = start + cost.cycles;
        self.port_cycles[port] += cost.cycles;
        start
    }
}
