//! Searching text for a few kinds of byte, many bytes at a time.

use wide::u8x16;

/// Bytes to be searched at once, sixteen or thirty-two. Past the end of the text they are newlines.
/// A search gives a bit for each byte that it finds, the first byte lowest.
#[derive(Clone, Copy)]
pub(in crate::text) struct Chunk<const SIZE: usize> {
    lanes: [u8x16; 2],
}

impl<const SIZE: usize> Chunk<SIZE> {
    const LANES: usize = SIZE / 16;

    #[inline(always)]
    pub fn at(text: &[u8], at: usize) -> Self {
        // Offsets fit in 32 bits. Saying so spares a test for overflow.
        let at = at as u32 as usize;
        match text.get(at..at + SIZE) {
            Some(bytes) => Self::of(bytes),
            None => Self::of(&padded(text.get(at..).unwrap_or_default())),
        }
    }

    #[inline(always)]
    fn of(bytes: &[u8]) -> Self {
        let lane = |index: usize| u8x16::from_array(bytes.as_chunks().0[index]);
        Self { lanes: [lane(0), lane(Self::LANES - 1)] }
    }

    /// The first sixteen bytes.
    #[inline(always)]
    pub fn start(self) -> [u8; 16] {
        self.lanes[0].to_array()
    }

    #[inline(always)]
    pub fn copy_to(self, room: &mut [u8; SIZE]) {
        for (part, lane) in room.as_chunks_mut().0.iter_mut().zip(self.lanes) {
            *part = lane.to_array();
        }
    }

    #[inline(always)]
    fn search(self, test: impl Fn(u8x16) -> u8x16) -> u32 {
        (0..Self::LANES).fold(0, |found, index| found | test(self.lanes[index]).to_bitmask() << (16 * index))
    }

    #[inline(always)]
    pub fn find(self, wanted: u8) -> u32 {
        self.find_any([wanted])
    }

    #[inline(always)]
    pub fn find_any<const COUNT: usize>(self, wanted: [u8; COUNT]) -> u32 {
        self.search(|bytes| {
            wanted.into_iter().fold(u8x16::splat(0), |found, each| found | bytes.simd_eq(u8x16::splat(each)))
        })
    }

    #[inline(always)]
    pub fn digits(self) -> u32 {
        self.search(|bytes| within(bytes, b'0', b'9'))
    }

    #[inline(always)]
    pub fn lower_case(self) -> u32 {
        self.search(|bytes| within(bytes, b'a', b'z'))
    }

    /// The bytes for which [`is_name_byte`](super::scan::is_name_byte) holds.
    #[inline(always)]
    pub fn name_bytes(self) -> u32 {
        // Only the top bit of each byte counts, which a byte beyond ASCII has of its own.
        self.search(|bytes| {
            let letters = within(bytes | u8x16::splat(b'a' - b'A'), b'a', b'z');
            bytes | letters | within(bytes, b'0', b'9') | bytes.simd_eq(u8x16::splat(b'_'))
        })
    }
}

#[inline(always)]
fn within(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    (bytes - u8x16::splat(low)).saturating_sub(u8x16::splat(high - low)).simd_eq(u8x16::splat(0))
}

#[cold]
#[inline(never)]
fn padded(rest: &[u8]) -> [u8; 32] {
    let mut bytes = [b'\n'; 32];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// The first position from `at` that `stops` marks. It must mark newlines, so that the end is one.
#[inline(always)]
pub(super) fn skip_until(text: &[u8], at: usize, stops: impl Fn(Chunk<16>) -> u32) -> usize {
    Marks::new(text, at, stops).next()
}

/// The positions that a search marks, in order. It must mark newlines, so that the end is one.
pub(in crate::text) struct Marks<'t, F> {
    text: &'t [u8],
    search: F,
    chunk_start: usize,
    found: u16,
}

impl<'t, F: Fn(Chunk<16>) -> u32> Marks<'t, F> {
    #[inline(always)]
    pub fn new(text: &'t [u8], start: usize, search: F) -> Self {
        Self { text, search, chunk_start: start.wrapping_sub(16), found: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self) -> usize {
        while self.found == 0 {
            self.chunk_start = self.chunk_start.wrapping_add(16);
            self.found = (self.search)(Chunk::at(self.text, self.chunk_start)) as u16;
        }
        let at = self.chunk_start + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        at
    }

    #[inline(always)]
    pub fn skip_to(&mut self, start: usize) {
        (self.chunk_start, self.found) = (start.wrapping_sub(16), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::super::scan::is_name_byte;
    use super::*;

    #[test]
    fn a_chunk_classes_each_byte_as_a_single_test_does() {
        for byte in 0..=u8::MAX {
            let chunk = Chunk::<32>::at(&[byte; 31], 0);
            let all_if = |holds: bool| u32::from(holds) * (u32::MAX >> 1);
            assert_eq!(chunk.name_bytes(), all_if(is_name_byte(byte)), "{byte}");
            assert_eq!(chunk.digits(), all_if(byte.is_ascii_digit()), "{byte}");
        }
    }
}
