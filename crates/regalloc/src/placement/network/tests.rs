//! Measures the network against the minimum cut, and the cut against all placements.

use super::{Network, Node, neighbours};

impl Network {
    /// The biases that a placement goes against, and the links that it cuts.
    fn cost(&self, in_register: impl Fn(usize) -> bool) -> f64 {
        let node_cost = |(index, &node): (usize, &Node)| {
            if !in_register(index) {
                return if node.must_spill { 0.0 } else { node.bias.max(0.0) };
            }
            let cut = neighbours(&self.arcs, node).filter(|arc| !in_register(arc.to as usize));
            let denied = if node.must_spill { f64::INFINITY } else { (-node.bias).max(0.0) };
            denied + cut.map(|arc| arc.weight).sum::<f64>()
        };
        self.nodes.iter().enumerate().map(node_cost).sum()
    }
}

fn cost_after(network: &Network, solve: fn(&mut Network)) -> f64 {
    let mut solved = network.clone();
    solve(&mut solved);
    network.cost(|node| solved.in_register(node))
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
        let costs =
            (0..1_u32 << network.nodes.len()).map(|set| network.cost(|node| set >> node & 1 == 1));
        assert!((costs.fold(f64::MAX, f64::min) - cost_after(&network, Network::cut)).abs() < 1e-6);
    }
}

#[test]
fn the_network_is_close_to_the_minimum_cut() {
    const NETWORKS: u64 = 2000;
    let (mut optimal, mut found, mut least) = (0, 0.0, 0.0);
    for seed in 0..NETWORKS {
        let network = random_network(seed, 5);
        let [settled, best] =
            [Network::settle, Network::cut].map(|solve| cost_after(&network, solve));
        assert!(settled > best - 1e-6 && settled.is_finite(), "seed {seed}");
        optimal += u64::from(settled < best + 1e-6);
        (found, least) = (found + settled, least + best);
    }
    println!(
        "{optimal} of {NETWORKS} networks settle at the optimum; the total cost is {:.4} times the least",
        found / least
    );
    assert!(found < 1.05 * least);
}
