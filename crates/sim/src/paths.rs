//! Which lanes of a warp run together.
//!
//! Invariant: every lane that has not exited is in exactly one path. A path splits where its lanes
//! disagree, and paths join only where an instruction makes them wait for each other.

use crate::Order;
use crate::registers::{Registers, Value};
use crate::row::Lanes;
use crate::timing::Timeline;

/// What a path waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The other members of a convergence barrier.
    Barrier(Value),
    /// These lanes.
    Lanes(Lanes),
    /// The rest of the workgroup, at the barrier with this number.
    Workgroup(u32),
}

/// Where some lanes go after an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Flow {
    Next,
    Jump(usize),
    /// As `Jump`, but the other lanes run the instruction again, since they may jump elsewhere.
    JumpFirst(usize),
    Wait(Wait),
    Exit,
    /// Go on, once the warp's other paths have had a turn.
    Yield,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub lanes: Lanes,
    /// The index of the next instruction, or of the one that the path waits at.
    pub at: usize,
    pub wait: Option<Wait>,
    pub timeline: Timeline,
}

#[derive(Default)]
pub struct Paths {
    /// The last one that does not wait runs next.
    list: Vec<Path>,
    alive: Lanes,
}

impl Paths {
    /// Puts `lanes` together at the first instruction.
    pub fn start(&mut self, lanes: Lanes) {
        self.list.clear();
        self.list.push(Path { lanes, at: 0, wait: None, timeline: Timeline::default() });
        self.alive = lanes;
    }

    /// The lanes that have not exited.
    pub fn alive(&self) -> Lanes {
        self.alive
    }

    pub fn all(&self) -> &[Path] {
        &self.list
    }

    /// The path to run, which is then the last.
    pub fn current(&mut self) -> Option<&mut Path> {
        let ready = self.list.iter().rposition(|path| path.wait.is_none())?;
        if ready + 1 < self.list.len() {
            self.list[ready..].rotate_left(1);
        }
        self.list.last_mut()
    }

    pub fn shuffle(&mut self, random: &mut fastrand::Rng) {
        random.shuffle(&mut self.list);
    }

    /// Sends `lanes` of the current path along `flow`, and the rest to the next instruction.
    pub fn advance(&mut self, lanes: Lanes, flow: Flow, order: Order) {
        let last = self.list.len() - 1;
        let path = &mut self.list[last];
        if lanes == 0 || matches!(flow, Flow::Next) {
            path.at += 1;
            return;
        }
        let rest = Some(path.lanes & !lanes).filter(|&rest| rest != 0);
        let at = path.at + usize::from(!matches!(flow, Flow::JumpFirst(_)));
        let rest = rest.map(|lanes| Path { lanes, at, ..path.clone() });
        path.lanes = lanes;
        match flow {
            Flow::Jump(target) | Flow::JumpFirst(target) => path.at = target,
            Flow::Wait(wait) => path.wait = Some(wait),
            Flow::Exit => {
                self.alive &= !lanes;
                self.list.pop();
            }
            Flow::Next | Flow::Yield => {
                path.at += 1;
                self.list.rotate_right(1);
            }
        }
        if let Some(rest) = rest {
            let place = if order == Order::FallthroughFirst { self.list.len() } else { last };
            self.list.insert(place, rest);
        }
    }

    /// The lanes that a path waits for within the warp, its own included.
    pub fn awaited(&self, path: &Path, registers: &Registers) -> Option<Lanes> {
        let members = match path.wait? {
            Wait::Barrier(barrier) => registers.barrier_members(barrier, path.lanes),
            Wait::Lanes(lanes) => lanes,
            Wait::Workgroup(_) => return None,
        };
        Some(members & self.alive | path.lanes)
    }

    /// Joins and releases every set of paths that wait only for each other.
    pub fn reconverge(&mut self, registers: &mut Registers) {
        while let Some((at, members)) = self.complete_meeting(registers) {
            let mut arrived = self.list.extract_if(.., |path| path.lanes & members != 0);
            let mut joined = arrived.next().expect("a meeting has the path that it was found by");
            for path in arrived {
                joined.lanes |= path.lanes;
                joined.timeline.merge(path.timeline);
            }
            if let Some(Wait::Barrier(barrier)) = joined.wait {
                registers.leave_barrier(barrier, joined.lanes);
            }
            self.list.push(Path { at: at + 1, wait: None, ..joined });
        }
    }

    /// An instruction at which all the lanes that some path waits for are waiting, and those lanes.
    fn complete_meeting(&self, registers: &Registers) -> Option<(usize, Lanes)> {
        self.list.iter().find_map(|path| {
            let members = self.awaited(path, registers)?;
            let mut others = self.list.iter().filter(|other| other.lanes & members != 0);
            others.all(|it| it.at == path.at && it.wait.is_some()).then_some((path.at, members))
        })
    }

    /// Releases the paths at a workgroup barrier.
    pub fn pass_workgroup_barrier(&mut self) {
        for path in &mut self.list {
            path.wait = None;
            path.at += 1;
        }
    }
}
