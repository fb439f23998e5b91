//! Where the samples of a pixel lie.
//!
//! Storage instructions know nothing of samples. They see a multisampled image as a larger one, in
//! which each pixel is a grid, and each sample has the cell that it lies in.

use sassafras_workload::At;

/// Vulkan's standard locations, in sixteenths of a pixel from its top left corner.
fn locations(count: u32) -> &'static [[u32; 2]] {
    match count {
        1 => &[[8, 8]],
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[],
    }
}

/// A sample's place as `TXQ` gives it. Numbers past the count wrap around.
pub fn packed_location(count: u32, sample: u32) -> Option<u32> {
    let location = locations(count).get((sample % count) as usize)?;
    let [x, y] = location.map(|along| along.wrapping_sub(8) << 8 & 0xffff);
    Some(y << 16 | x)
}

/// The pixel and the sample at a position of the larger image.
pub fn split(count: u32, at: At) -> Option<At> {
    let ([x, y, z], bits) = (at.position, count.ilog2());
    let (x_bits, y_bits) = (bits.div_ceil(2), bits / 2);
    let cell = (x % (1 << x_bits), y % (1 << y_bits));
    let is_here = |&[x, y]: &[u32; 2]| (x >> (4 - x_bits), y >> (4 - y_bits)) == cell;
    let sample = locations(count).iter().position(is_here)? as u32;
    Some(At { position: [x >> x_bits, y >> y_bits, z], sample, ..at })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_has_one_cell_of_its_pixel() {
        let at = |cell: u32| At { position: [4 + cell % 4, 6 + cell / 4, 0], ..At::default() };
        let found: Vec<_> = (0..8).map(|cell| split(8, at(cell)).unwrap()).collect();
        assert!(found.iter().all(|at| at.position == [1, 3, 0]));
        assert_eq!(found.iter().map(|at| at.sample).collect::<Vec<_>>(), [5, 3, 0, 7, 4, 1, 6, 2]);
        assert_eq!(packed_location(4, 1), Some(0xfe00_0600));
    }
}
