//! Measures the network against the exact answer, which is a minimum cut.
//!
//! With an edge from a source to each node that is biased toward a register, and one to a sink from
//! each that is biased toward a spill, the capacity of a cut is the cost of a placement.

use super::{Network, neighbours};

const HUGE: f64 = 1e15;

fn bias(network: &Network, node: usize) -> f64 {
    if network.nodes[node].must_spill { -HUGE } else { network.nodes[node].bias }
}

fn cost(network: &Network, in_register: impl Fn(usize) -> bool) -> f64 {
    let node_cost = |node: usize| {
        let denied =
            if in_register(node) { -bias(network, node) } else { bias(network, node) }.max(0.0);
        let cut = neighbours(&network.arcs, network.nodes[node])
            .filter(|arc| in_register(node) && !in_register(arc.to as usize));
        denied + cut.map(|arc| arc.weight).sum::<f64>()
    };
    (0..network.nodes.len()).map(node_cost).sum()
}

/// The maximum flow, by shortest augmenting paths.
fn least_cost(network: &Network) -> f64 {
    let count = network.nodes.len();
    let (source, sink) = (count, count + 1);
    let mut capacity = vec![vec![0.0; count + 2]; count + 2];
    for (node, &data) in network.nodes.iter().enumerate() {
        capacity[source][node] = bias(network, node).max(0.0);
        capacity[node][sink] = (-bias(network, node)).max(0.0);
        neighbours(&network.arcs, data)
            .for_each(|arc| capacity[node][arc.to as usize] += arc.weight);
    }
    let mut flow = 0.0;
    loop {
        let mut came_from = vec![None; count + 2];
        let mut queue = std::collections::VecDeque::from([source]);
        while let Some(from) = queue.pop_front() {
            for to in (0..count + 2).filter(|&to| to != source && capacity[from][to] > 1e-9) {
                if came_from[to].is_none() {
                    came_from[to] = Some(from);
                    queue.push_back(to);
                }
            }
        }
        let step = |to: usize| came_from[to].map(|from| (from, to));
        let path: Vec<(usize, usize)> =
            std::iter::successors(step(sink), |&(from, _)| step(from)).collect();
        let Some(least) = path.iter().map(|&(from, to)| capacity[from][to]).reduce(f64::min) else {
            return flow;
        };
        for (from, to) in path {
            capacity[from][to] -= least;
            capacity[to][from] += least;
        }
        flow += least;
    }
}

/// Adds the blocks of a random region between two bundles, as the placement would see them.
fn add_region(
    network: &mut Network,
    random: &mut fastrand::Rng,
    [entry, exit]: [usize; 2],
    frequency: f64,
    depth: u32,
) {
    match if depth == 0 { random.u8(3..10) } else { random.u8(..4) } {
        0 => {
            let middle = network.add_node();
            add_region(network, random, [entry, middle], frequency, depth - 1);
            add_region(network, random, [middle, exit], frequency, depth - 1);
        }
        1 => {
            let share = [0.5, 0.125, 0.875][random.usize(..3)];
            add_region(network, random, [entry, exit], frequency * share, depth - 1);
            add_region(network, random, [entry, exit], frequency * (1.0 - share), depth - 1);
        }
        2 => {
            let [header, branch] = [(); 2].map(|()| network.add_node());
            add_region(network, random, [entry, header], frequency, 0);
            add_region(network, random, [header, branch], frequency * 8.0, depth - 1);
            add_region(network, random, [branch, header], frequency * 7.0, depth - 1);
            add_region(network, random, [branch, exit], frequency, 0);
        }
        3..=6 => network.link(entry, exit, frequency),
        7 => network.bias(entry, frequency),
        8 => [entry, exit].into_iter().for_each(|node| network.bias(node, -frequency)),
        _ if random.bool() => network.must_spill(exit),
        _ => network.bias(entry, frequency),
    }
}

fn random_network(seed: u64, depth: u32) -> Network {
    let mut network = Network::default();
    let ends = [(); 2].map(|()| network.add_node());
    ends.into_iter().for_each(|node| network.bias(node, 1.0));
    add_region(&mut network, &mut fastrand::Rng::with_seed(seed), ends, 1.0, depth);
    network
}

#[test]
fn the_cut_is_the_best_of_all_placements() {
    for network in
        (0..300).map(|seed| random_network(seed, 3)).filter(|network| network.nodes.len() <= 10)
    {
        let costs = (0..1_u32 << network.nodes.len())
            .map(|set| cost(&network, |node| set >> node & 1 == 1));
        assert!((costs.fold(f64::MAX, f64::min) - least_cost(&network)).abs() < 1e-6);
    }
}

#[test]
fn the_network_is_close_to_the_minimum_cut() {
    const NETWORKS: u64 = 2000;
    let (mut optimal, mut found, mut least) = (0, 0.0, 0.0);
    for seed in 0..NETWORKS {
        let mut network = random_network(seed, 5);
        network.settle();
        let (settled, best) =
            (cost(&network, |node| network.in_register(node)), least_cost(&network));
        assert!(settled > best - 1e-6 && settled < HUGE, "seed {seed}");
        optimal += u64::from(settled < best + 1e-6);
        (found, least) = (found + settled, least + best);
    }
    println!(
        "{optimal} of {NETWORKS} networks settle at the optimum; the total cost is {:.4} times the least",
        found / least
    );
    assert!(found < 1.05 * least);
}
