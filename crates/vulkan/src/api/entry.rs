//! Makes a C entry point of a closure. ash's `PFN_` type gives the closure's parameters their types,
//! so no signature is written twice, and no panic leaves the entry point.

use std::marker::PhantomData;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;

use ash::vk;

use crate::error::Result;

pub struct Entry {
    pub name: &'static str,
    pub function: unsafe extern "system" fn(),
}

/// `entry!(PFN_vkName, |parameters| body)`. The closure captures nothing.
macro_rules! entry {
    ($pfn:ident, |$($parameter:pat_param),*| $body:expr) => {{
        let signature: std::marker::PhantomData<
            unsafe extern "system" fn($($crate::api::entry::inferred!($parameter)),*) -> _,
        > = std::marker::PhantomData::<ash::vk::$pfn>;
        $crate::api::entry::Entry {
            name: &stringify!($pfn)["PFN_".len()..],
            function: $crate::api::entry::Signature(signature).wrap(|$($parameter),*| $body),
        }
    }};
}

macro_rules! inferred {
    ($parameter:pat_param) => {
        _
    };
}

pub(super) use {entry, inferred};

/// What a closure returns for an entry point that returns `C`.
pub trait Reply<C> {
    const PANICKED: C;
    fn reply(self) -> C;
}

macro_rules! replies {
    ($($rust:ty => $c:ty, $panicked:expr, $convert:expr;)*) => {$(
        impl Reply<$c> for $rust {
            const PANICKED: $c = $panicked;
            fn reply(self) -> $c {
                $convert(self)
            }
        }
    )*};
}

replies! {
    () => (), (), |()| ();
    () => vk::Result, vk::Result::ERROR_UNKNOWN, |()| vk::Result::SUCCESS;
    // The cause of an error has been printed, which is all that such an entry point can do.
    Result => (), (), |_| ();
    Result => vk::Result, vk::Result::ERROR_UNKNOWN, |it: Result| it.err().unwrap_or(vk::Result::SUCCESS);
    u64 => u64, 0, |it| it;
    vk::PFN_vkVoidFunction => vk::PFN_vkVoidFunction, None, |it| it;
}

/// Runs `body`. If it panics, the panic's message is on standard error and the reply is a failure.
pub fn guard<C, R: Reply<C>>(body: impl FnOnce() -> R) -> C {
    panic::catch_unwind(AssertUnwindSafe(body)).map_or(R::PANICKED, R::reply)
}

pub struct Signature<P>(pub PhantomData<P>);

/// For each number of parameters, up to the length of the list.
macro_rules! signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
    (@one $($parameter:ident)*) => {
        impl<$($parameter,)* Z> Signature<unsafe extern "system" fn($($parameter),*) -> Z> {
            // Vulkan has no command with nine parameters.
            #[allow(dead_code)]
            pub fn wrap<X, Y>(self, _: X) -> unsafe extern "system" fn()
            where
                X: Fn($($parameter),*) -> Y + Copy,
                Y: Reply<Z>,
            {
                #[allow(non_snake_case)]
                extern "system" fn call<$($parameter,)* X, Y, Z>($($parameter: $parameter),*) -> Z
                where
                    X: Fn($($parameter),*) -> Y,
                    Y: Reply<Z>,
                {
                    const { assert!(size_of::<X>() == 0, "an entry point captures something") };
                    // SAFETY: `X` has no bytes and is `Copy`, and `wrap` was given one.
                    let closure = unsafe { NonNull::<X>::dangling().as_ref() };
                    guard(|| closure($($parameter),*))
                }
                let call: extern "system" fn($($parameter),*) -> Z = call::<$($parameter,)* X, Y, Z>;
                // SAFETY: Vulkan hands out all functions with this type, and callers cast them back.
                unsafe { mem::transmute(call) }
            }
        }
    };
}

signatures!(A B C D E F G H I J K);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let entry = entry!(PFN_vkDeviceWaitIdle, |device| assert_ne!(device, vk::Device::null()));
        assert_eq!(entry.name, "vkDeviceWaitIdle");
        // SAFETY: that is the function's type, and it does not use the handle.
        let [null, other] = unsafe {
            let function: vk::PFN_vkDeviceWaitIdle = mem::transmute(entry.function);
            [0, 1].map(|raw| function(vk::Handle::from_raw(raw)))
        };
        assert_eq!([null, other], [vk::Result::ERROR_UNKNOWN, vk::Result::SUCCESS]);
    }
}
