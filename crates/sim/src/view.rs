//! An entry of the texture table: some levels and layers of an image whose texels are in a buffer.

use std::sync::Arc;

use sassafras_workload::{At, Texel, Texels, Texture};

use crate::Buffer;

/// Where one channel of a view comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// The texel's red.
    R,
    /// Its green.
    G,
    /// Its blue.
    B,
    /// Its alpha.
    A,
    /// The number 0.
    Zero,
    /// The number 1.
    One,
}

impl Channel {
    /// The swizzle that changes nothing.
    pub const IDENTITY: [Self; 4] = [Self::R, Self::G, Self::B, Self::A];
}

/// The `bytes` of both textures are unused.
#[derive(Debug)]
pub struct View {
    /// The image as a shader sees it.
    pub seen: Texture,
    /// The image as it lies in the buffer, which holds all of it. Its texels are as large as `seen`'s.
    pub stored: Texture,
    pub first_level: u32,
    pub first_layer: u32,
    /// It applies to loads, and not to stores.
    pub swizzle: [Channel; 4],
    pub buffer: Arc<Buffer>,
    pub offset: usize,
}

impl View {
    /// All of `texture`, in a buffer of its own.
    pub(crate) fn copy_of(texture: &Texture) -> Option<Self> {
        let seen = Texture { bytes: Vec::new(), ..*texture };
        Some(Self {
            stored: seen.clone(),
            seen,
            first_level: 0,
            first_layer: 0,
            swizzle: Channel::IDENTITY,
            buffer: Arc::new(Buffer::holding(&texture.bytes)?),
            offset: 0,
        })
    }

    /// Where a texel starts in the buffer, if it is in the view.
    pub(crate) fn locate(&self, at: At) -> Option<usize> {
        self.seen.locate(at)?;
        let at =
            At { level: at.level + self.first_level, layer: at.layer + self.first_layer, ..at };
        Some(self.offset + self.stored.locate(at)?.start)
    }

    /// The bytes of the texel that starts at `start`, and then zeros.
    pub(crate) fn read(&self, start: usize) -> [u32; 4] {
        let mut words = [0; 4];
        let bytes = &mut bytemuck::bytes_of_mut(&mut words)[..self.seen.format.bytes()];
        self.buffer.read(start, bytes);
        words
    }

    pub(crate) fn write(&self, start: usize, words: [u32; 4]) {
        self.buffer.write(start, &bytemuck::bytes_of(&words)[..self.seen.format.bytes()]);
    }
}

impl Texels for View {
    fn fetch(&self, at: At) -> Texel {
        let (format, words) =
            (self.seen.format, self.locate(at).map_or([0; 4], |it| self.read(it)));
        let [red, green, blue, alpha] = format.decode(bytemuck::bytes_of(&words));
        let one = if format.is_integer() { 1 } else { 1_f32.to_bits() };
        self.swizzle.map(|channel| [red, green, blue, alpha, 0, one][channel as usize])
    }
}
