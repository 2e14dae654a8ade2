//! Reads a plain decimal of up to eight bytes with no branch on its digits, which no processor
//! could foresee. Most cells are such, and the result is what any exact parser gives.

const ONES: u64 = 0x0101_0101_0101_0101;
const POWERS: [f32; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// Parses the cell in the last `length` of these bytes. Gives None if it is anything but digits and
/// one point.
#[inline]
pub fn decimal(bytes: [u8; 8], length: usize) -> Option<f32> {
    if !(1..=8).contains(&length) {
        return None;
    }
    // Digits become their values, and what precedes the cell becomes zeros.
    let word =
        (u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'))) & (u64::MAX << (64 - 8 * length));
    let others = word ^ (ONES * u64::from(b'.' ^ b'0'));
    let point = (others.wrapping_sub(ONES) & !others & (ONES << 7)).trailing_zeros() / 8;
    let (digits, decimals) = if point < 8 {
        let before = (1u64 << (8 * point)) - 1;
        ((word & before) << 8 | word & !(before << 8 | 0xff), 7 - point)
    } else {
        (word, 0)
    };
    if (digits.wrapping_add(ONES * 0x76) | digits) & (ONES << 7) != 0 || point < 8 && length == 1 {
        return None;
    }
    // Neighbours are joined into numbers of two digits, then four, then eight.
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours as u32) * 10_000 + (fours >> 32) as u32;
    // With a point there are at most seven digits, so both are exact and only the quotient rounds.
    Some(whole as f32 / POWERS[decimals as usize])
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    #[test]
    fn it_agrees_with_the_standard_parser_or_declines() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..200_000 {
            let bytes: [u8; 8] = std::array::from_fn(|_| {
                b"0123456789012345678901234567...-/:,e\t\xb0\xae"[random.random_range(0..39)]
            });
            let cell = &bytes[random.random_range(0..=8)..];
            let plain = str::from_utf8(cell).ok().filter(|text| !text.contains(['-', 'e']));
            assert_eq!(
                super::decimal(bytes, cell.len()),
                plain.and_then(|text| text.parse().ok()),
                "{cell:?}"
            );
        }
    }
}
