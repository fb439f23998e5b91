//! Vulkan's ways of passing data: arrays with a count, chains of structures, and queries in two calls.
//!
//! What the driver is to fill may be uninitialised, so it is written through raw pointers.

use std::ffi::c_void;
use std::{iter, ptr};

use ash::vk::{self, TaggedStructure};

use crate::error::Result;
use crate::physical::Answer;

/// # Safety
///
/// Unless `count` is 0 or `first` is null, that many values lie there during `'a`.
pub unsafe fn slice<'a, T>(count: u32, first: *const T) -> &'a [T] {
    if count == 0 || first.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(first, count as usize) }
}

/// # Safety
///
/// As for [`slice`].
pub unsafe fn bytes<'a, T>(count: usize, first: *const T) -> &'a [u8] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(first.cast(), count) }
}

/// The structures of a chain, with their types.
pub struct Chain(*mut vk::BaseOutStructure<'static>);

impl Chain {
    /// # Safety
    ///
    /// `first` is null or starts a chain that outlives the result. [`Answer`] needs one that can be
    /// written.
    pub unsafe fn new(first: *const c_void) -> Self {
        Self(first.cast_mut().cast())
    }

    pub fn links(&self) -> impl Iterator<Item = (vk::StructureType, *mut u8)> {
        let mut next = self.0;
        iter::from_fn(move || {
            let link = ptr::NonNull::new(next)?.as_ptr();
            // SAFETY: every structure of a chain starts with these two fields, which are set.
            let header = unsafe { link.read() };
            next = header.p_next;
            Some((header.s_type, link.cast()))
        })
    }

    fn place<T: TaggedStructure>(&self) -> Option<*mut T> {
        self.links().find(|&(kind, _)| kind == T::STRUCTURE_TYPE).map(|(_, link)| link.cast())
    }
}

impl Answer for Chain {
    fn answer<T: TaggedStructure>(&mut self, value: T) {
        if let Some(place) = self.place::<T>() {
            // SAFETY: the structure's tag says that it is a `T`.
            unsafe { fill(place, value) }
        }
    }
}

/// The structure of type `T` in an input chain.
///
/// # Safety
///
/// `first` is null or starts a chain that lives during `'a`.
pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and the tag says that it is a `T`.
    unsafe { Chain::new(first).place::<T>().map(|place| &*place) }
}

/// Writes a structure, and keeps its link to the next.
///
/// # Safety
///
/// `place` can be written, and its header is set.
pub unsafe fn fill<T: TaggedStructure>(place: *mut T, value: T) {
    let header = place.cast::<vk::BaseOutStructure>();
    // SAFETY: the caller's promise, and a tagged structure starts with that header.
    unsafe {
        let next = (*header).p_next;
        place.write(value);
        (*header).p_next = next;
    }
}

/// Gives the number of items if `first` is null, and else as many as fit, each through `write`.
///
/// # Safety
///
/// `count` can be read and written. `first` is null, or `write` can write that many values there.
pub unsafe fn enumerate<T, I>(
    count: *mut u32,
    first: *mut T,
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    mut write: impl FnMut(*mut T, I),
) -> Result {
    let items = items.into_iter();
    let total = items.len() as u32;
    // SAFETY: the caller's promise.
    unsafe {
        if first.is_null() {
            count.write(total);
            return Ok(());
        }
        let given = total.min(*count);
        count.write(given);
        (0..given as usize).zip(items).for_each(|(index, item)| write(first.add(index), item));
        if given < total { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
    }
}

/// [`enumerate`] for values with no header.
///
/// # Safety
///
/// As for [`enumerate`].
pub unsafe fn list<T>(
    count: *mut u32,
    first: *mut T,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result {
    // SAFETY: the caller's promise.
    unsafe { enumerate(count, first, items, |place, item| place.write(item)) }
}
