//! The numeric kernels. Where a result is exact, the order of operations is the one that the problem
//! states; elsewhere the work is done in f64.

use std::array::from_fn;
use std::f64::consts::TAU;

use super::Memory;

pub fn saxpy(memory: &mut Memory) {
    let (a, x, y) = (memory.float("a"), memory.floats("x"), memory.floats("y"));
    memory.store_floats("y", (0..memory.size("n")).map(|i| a.mul_add(x[i], y[i])));
}

pub fn reduce(memory: &mut Memory) {
    let values = memory.floats("values");
    let sum: f64 = values[..memory.size("n")].iter().copied().map(f64::from).sum();
    memory.store_floats("total", [memory.floats("total")[0] + sum as f32]);
}

pub fn prefix_sum(memory: &mut Memory) {
    let mut values = memory.words("values");
    for row in values.chunks_mut(memory.size("columns")) {
        for at in 1..row.len() {
            row[at] = row[at].wrapping_add(row[at - 1]);
        }
    }
    memory.store_words("sums", values);
}

pub fn histogram(memory: &mut Memory) {
    let mut bins = memory.words("bins");
    for &byte in &memory.bytes("data")[..4 * memory.size("words")] {
        bins[usize::from(byte)] += 1;
    }
    memory.store_words("bins", bins);
}

pub fn matmul(memory: &mut Memory) {
    let (n, k, a, b) = (memory.size("n"), memory.size("k"), memory.floats("a"), memory.floats("b"));
    let product = |row: &[f32], column: usize| {
        (0..k).fold(0.0, |sum, step| row[step].mul_add(b[step * n + column], sum))
    };
    let rows = a.chunks(k).flat_map(|row| (0..n).map(move |column| product(row, column)));
    memory.store_floats("c", rows);
}

pub fn nbody(memory: &mut Memory) {
    let vectors = |name| -> Vec<[f64; 4]> {
        let floats = memory.floats(name);
        floats.as_chunks().0[..memory.size("n")].iter().map(|v| v.map(f64::from)).collect()
    };
    let (bodies, mut velocities) = (vectors("bodies"), vectors("velocities"));
    let (dt, softening) = (f64::from(memory.float("dt")), f64::from(memory.float("softening")));
    let mut moved = bodies.clone();
    for (body, velocity) in moved.iter_mut().zip(&mut velocities) {
        for other in &bodies {
            let apart: [f64; 3] = from_fn(|axis| other[axis] - body[axis]);
            let cubed = (apart.iter().map(|d| d * d).sum::<f64>() + softening).powf(1.5);
            (0..3).for_each(|axis| velocity[axis] += dt * other[3] * apart[axis] / cubed);
        }
        (0..3).for_each(|axis| body[axis] += dt * velocity[axis]);
    }
    memory.store_floats("velocities", velocities.into_iter().flatten().map(|x| x as f32));
    memory.store_floats("moved", moved.into_iter().flatten().map(|x| x as f32));
}

pub fn mandelbrot(memory: &mut Memory) {
    let (width, height, limit) =
        (memory.word("width"), memory.word("height"), memory.size("limit"));
    let (left, top, size) = (memory.float("left"), memory.float("top"), memory.float("pixel_size"));
    let steps = |pixel: u32| {
        let real = ((pixel % width) as f32).mul_add(size, left);
        let imaginary = ((pixel / width) as f32).mul_add(size, top);
        let next =
            |&(x, y): &(f32, f32)| Some((x * x - y * y + real, (2.0 * x).mul_add(y, imaginary)));
        let orbit = std::iter::successors(Some((0.0, 0.0)), next);
        orbit.take(limit).take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
    };
    memory.store_words("image", (0..width * height).map(steps));
}

pub fn softmax(memory: &mut Memory) {
    let logits = memory.floats("logits");
    let rows = logits.chunks(memory.size("columns")).take(memory.size("rows"));
    let probabilities = rows.flat_map(|row| {
        let share =
            |&x: &f32| row.iter().map(|&y| (f64::from(y) - f64::from(x)).exp()).sum::<f64>();
        row.iter().map(move |x| share(x).recip() as f32)
    });
    memory.store_floats("probabilities", probabilities);
}

pub fn queens(memory: &mut Memory) {
    /// The ways to go on from the queens in `columns`, one for each row so far.
    fn count(n: usize, columns: &[usize]) -> u64 {
        let is_safe = |&new: &usize| {
            (1..)
                .zip(columns.iter().rev())
                .all(|(rows, &old)| ![0, rows].contains(&new.abs_diff(old)))
        };
        let deeper = (0..n).filter(is_safe).map(|new| count(n, &[columns, &[new]].concat()));
        if columns.len() == n { 1 } else { deeper.sum() }
    }
    memory.store_bytes("solutions", count(memory.size("n"), &[]).to_le_bytes());
}

/// The sum that defines the transform.
pub fn fft(memory: &mut Memory) {
    const POINTS: usize = 1024;
    let turns: [_; POINTS] = from_fn(|step| (-TAU * step as f64 / POINTS as f64).sin_cos());
    let bin = |signal: &[[f32; 2]], frequency: usize| {
        let sum = signal.iter().enumerate().fold([0.0; 2], |[x, y], (time, point)| {
            let ([re, im], (sin, cos)) = (point.map(f64::from), turns[time * frequency % POINTS]);
            [x + re * cos - im * sin, y + re * sin + im * cos]
        });
        sum.map(|part| part as f32)
    };
    let floats = memory.floats("signals");
    let signals = floats.as_chunks().0.chunks(POINTS);
    let spectra = signals.flat_map(|signal| (0..POINTS).flat_map(move |at| bin(signal, at)));
    memory.store_floats("spectra", spectra);
}

pub fn attention(memory: &mut Memory) {
    let rows = |name| -> Vec<[f64; 32]> {
        memory.floats(name).as_chunks().0.iter().map(|row| row.map(f64::from)).collect()
    };
    let [queries, keys, values] = ["queries", "keys", "values"].map(rows);
    let scale = f64::from(memory.float("scale"));
    let out = queries.iter().enumerate().flat_map(|(row, query)| {
        let score = |key: &[f64; 32]| query.iter().zip(key).map(|(q, k)| q * k).sum::<f64>();
        let weights: Vec<f64> = keys[..=row].iter().map(|key| (scale * score(key)).exp()).collect();
        from_fn::<_, 32, _>(|column| {
            let terms = weights.iter().zip(&values).map(|(weight, value)| weight * value[column]);
            (terms.sum::<f64>() / weights.iter().sum::<f64>()) as f32
        })
    });
    memory.store_floats("out", out);
}
