//! The faces of a cube: Vulkan's "Cube Map Face Selection" and "Cube Map Edge Handling".

/// For each face: the axis and the sign of its s, of its t, and of its normal.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// Ties go to z, and then to y.
fn face_of(direction: [f64; 3]) -> usize {
    let [x, y, z] = direction.map(f64::abs);
    let axis = if z >= x.max(y) { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// A vector along a face's s, t and normal.
fn on_face(face: usize, vector: [f64; 3]) -> [f64; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign)
}

/// The face that a direction meets, and where, from 0 to 1.
pub fn project(direction: [f64; 3]) -> (u32, [f64; 2]) {
    let face = face_of(direction);
    let [s, t, major] = on_face(face, direction);
    (face as u32, [s, t].map(|along| 0.5 * along / major + 0.5))
}

/// How the point on the face moves as the direction does by `change`.
pub fn step(direction: [f64; 3], change: [f64; 3]) -> [f64; 3] {
    let face = face_of(direction);
    let ([s, t, major], [ds, dt, d_major]) = (on_face(face, direction), on_face(face, change));
    let moved = |along: f64, by: f64| 0.5 * (by * major - along * d_major) / (major * major);
    [moved(s, ds), moved(t, dt), 0.0]
}

/// The texels that stand for one at most a step off a face: itself, the neighbouring face's, or past
/// a corner the three that meet there.
pub fn texels(face: u32, [x, y]: [i64; 2], side: u32) -> Vec<(u32, [u32; 2])> {
    let [inner_x, inner_y] = [x, y].map(|along| along.clamp(0, i64::from(side) - 1));
    let folded = |position: [i64; 2]| {
        let [s, t] = position.map(|along| (2 * along + 1) as f64 / f64::from(side) - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), along) in FACES[face as usize].into_iter().zip([s, t, 1.0]) {
            direction[axis] = sign * along;
        }
        let (face, point) = project(direction);
        (face, point.map(|along| ((along * f64::from(side)) as u32).min(side - 1)))
    };
    if x == inner_x || y == inner_y {
        return vec![folded([x, y])];
    }
    [[inner_x, inner_y], [x, inner_y], [inner_x, y]].map(folded).into()
}
