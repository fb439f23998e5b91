//! Reading the caller's memory, and keeping strings for it.

use std::ffi::{CString, c_char};
use std::{mem, ptr};

use crate::Failure;

/// No struct will grow past this, so a larger size was never set.
const MAX_STRUCT_BYTES: usize = 4096;

/// A struct that later versions may extend.
///
/// # Safety
/// It starts with its size as a `u32`, has no padding, and any bytes are a valid value.
pub(crate) unsafe trait Growable: Sized {
    const NAME: &str;
    /// Its size in the first release.
    const FIRST_SIZE: usize;
}

/// The value of `struct_size`.
pub(crate) const fn struct_size<T>() -> u32 {
    size_of::<T>() as u32
}

/// # Safety
/// `first` is null, or points to `count` items that stay as they are for `'a`.
pub(crate) unsafe fn slice<'a, T>(
    first: *const T,
    count: usize,
    what: &str,
) -> Result<&'a [T], Failure> {
    let is_possible = count <= isize::MAX as usize / size_of::<T>() && first.is_aligned();
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Failure::options(format!("{what} is null, but not empty"))),
        _ if !is_possible => Err(Failure::options(format!("{what} is misaligned or too long"))),
        // SAFETY: the caller's promise, and the checks above.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// Copies an array that was built against any version of the header. Fields that the caller does not
/// know are zero, and so must those be that we do not know.
///
/// # Safety
/// `first` is null, or points to `count` structs, each of the size that the first one states.
pub(crate) unsafe fn array<T: Growable>(first: *const T, count: usize) -> Result<Vec<T>, Failure> {
    let (name, what) = (T::NAME, format!("an array of {}", T::NAME));
    // SAFETY: a struct of any version starts with its size.
    let head = unsafe { slice(first.cast::<u32>(), count.min(1), &what) }?;
    let Some(&stated) = head.first() else { return Ok(Vec::new()) };
    let size = stated as usize;
    if !(T::FIRST_SIZE..=MAX_STRUCT_BYTES).contains(&size) {
        return Err(Failure::options(format!("`struct_size` is {size}, not sizeof({name})")));
    }
    // SAFETY: the caller's promise.
    let bytes = unsafe { slice(first.cast::<u8>(), count.saturating_mul(size), &what) }?;
    let copy = |item: &[u8]| {
        let (known, newer) = item.split_at(size.min(size_of::<T>()));
        if !item.starts_with(&stated.to_ne_bytes()) {
            return Err(Failure::options(format!("`struct_size` varies in {what}")));
        } else if newer.iter().any(|&byte| byte != 0) {
            return Err(Failure::options(format!("a {name} sets a field that this version lacks")));
        }
        // SAFETY: any bytes are a `T`, and `known` is no longer than one.
        unsafe {
            let mut copy: T = mem::zeroed();
            ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut copy).cast(), known.len());
            Ok(copy)
        }
    };
    bytes.chunks_exact(size).map(copy).collect()
}

/// # Safety
/// `pointer` is null, or points to a struct of the size that it states.
pub(crate) unsafe fn optional<T: Growable>(pointer: *const T) -> Result<Option<T>, Failure> {
    // SAFETY: the caller's promise.
    Ok(unsafe { array(pointer, usize::from(!pointer.is_null())) }?.pop())
}

/// The entry of a table that has a constant's number.
pub(crate) fn meaning<T: Copy>(table: &[(u32, T)], number: u32, what: &str) -> Result<T, Failure> {
    let found = table.iter().find(|entry| entry.0 == number).map(|entry| entry.1);
    found.ok_or_else(|| Failure::options(format!("{number} is no known {what}")))
}

/// The constant that a table has for a value, or else 0.
pub(crate) fn number<T: PartialEq>(table: &[(u32, T)], value: T) -> u32 {
    table.iter().find(|entry| entry.1 == value).map_or(0, |entry| entry.0)
}

/// The set of those flags that hold.
pub(crate) fn flags(all: impl IntoIterator<Item = (bool, u32)>) -> u32 {
    all.into_iter().filter(|&(holds, _)| holds).fold(0, |set, (_, flag)| set | flag)
}

/// Null for no items, since the pointer of an empty slice leads nowhere.
pub(crate) fn first<T>(items: &[T]) -> *const T {
    if items.is_empty() { ptr::null() } else { items.as_ptr() }
}

/// Text with a closing zero, and a mark in place of any other.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Owns the strings that a result's structs point to.
#[derive(Default)]
pub(crate) struct Strings(Vec<Vec<u8>>);

impl Strings {
    pub fn keep(&mut self, text: &str) -> *const c_char {
        let bytes = c_text(text).into_bytes_with_nul();
        // Moving a vector leaves its contents where they are.
        let pointer = bytes.as_ptr().cast();
        self.0.push(bytes);
        pointer
    }
}
