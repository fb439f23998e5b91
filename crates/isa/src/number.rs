//! Numbers, as nvdisasm writes them.

use std::fmt::{self, Formatter};

/// A signed number in hexadecimal: `-0x10`.
pub struct SignedHex(pub i32);

impl fmt::Display for SignedHex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:#x}", if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs())
    }
}

/// A float: C's `%.20g` below 10^9 and `%.20e` from there. Special values end in a space.
pub struct Float(pub f64);

impl Float {
    pub fn from_f32(bits: u32) -> Self {
        // A cast need not keep the sign of a NaN. nvdisasm shows every narrow NaN as quiet.
        let value = f32::from_bits(bits);
        let size = if value.is_nan() { f64::NAN } else { value.into() };
        Self(size.copysign(if bits >> 31 == 1 { -1.0 } else { 1.0 }))
    }

    pub fn from_f16(bits: u16) -> Self {
        let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
        let size = match exponent {
            0 => fraction * 2f64.powi(-24),
            0x1f if fraction == 0.0 => f64::INFINITY,
            0x1f => f64::NAN,
            _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
        };
        Self(size.copysign(if bits >> 15 == 1 { -1.0 } else { 1.0 }))
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let value = self.0;
        if !value.is_finite() {
            let sign = if value.is_sign_negative() { '-' } else { '+' };
            let nan = if value.to_bits() >> 51 & 1 == 1 { "QNAN" } else { "SNAN" };
            return write!(f, "{sign}{} ", if value.is_nan() { nan } else { "INF" });
        } else if value == 0.0 {
            return f.write_str(if value.is_sign_negative() { "-0.0 " } else { "0" });
        }
        let large = value.abs() >= 1e9;
        let scientific = format!("{value:.*e}", if large { 20 } else { 19 });
        let (digits, exponent) = scientific.split_once('e').expect("`{:e}` writes an exponent");
        let exponent: i32 = exponent.parse().expect("an exponent is a number");
        if large {
            write!(f, "{digits}e{exponent:+03}")
        } else if exponent < -4 {
            write!(f, "{}e{exponent:+03}", without_trailing_zeros(digits))
        } else {
            f.write_str(without_trailing_zeros(&format!("{value:.*}", (19 - exponent) as usize)))
        }
    }
}

fn without_trailing_zeros(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}
