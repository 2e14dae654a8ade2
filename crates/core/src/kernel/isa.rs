//! The instruction sets, and the choice among them at run time.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    Scalar(pulp::Scalar),
}

impl Isa {
    /// Lists this processor's instruction sets, the fastest first. The scalar one is always there.
    pub fn available() -> Vec<Isa> {
        let all = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Isa::Avx512),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Isa::Avx2),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Isa::Neon),
            Some(Isa::Scalar(pulp::Scalar)),
        ];
        all.into_iter().flatten().collect()
    }

    pub fn fastest() -> Isa {
        Self::available()[0]
    }

    pub(super) fn narrowed(self) -> Isa {
        match self {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(wide) => Isa::Avx2(*wide),
            other => other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(_) => "neon",
            Isa::Scalar(_) => "scalar",
        }
    }
}

impl Serialize for Isa {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Reading fails for an instruction set that this processor lacks.
impl<'de> Deserialize<'de> for Isa {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Self::available().into_iter().find(|isa| isa.name() == name);
        found.ok_or_else(|| de::Error::custom(format!("this processor lacks {name}")))
    }
}

/// Tells the compiler that a closure runs once. One that could run twice is reached through a shim,
/// which may be compiled without the instruction set, and is then 80 times as slow.
#[inline(always)]
pub fn run_once<R, F: FnOnce() -> R>(body: F) -> F {
    body
}

/// Compiles `$body` once for each instruction set, and runs the copy for `$isa`.
///
/// All that the body calls must be `#[inline(always)]`, or it is compiled without the set.
macro_rules! dispatch {
    // With vectors of at most eight numbers.
    (narrow $isa:expr, |$simd:ident| $body:expr) => {
        match $isa.narrowed() {
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Isa::Avx512(_) => unreachable!("it was narrowed"),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Isa::Avx2($simd) => dispatch!(@run $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernel::Isa::Neon($simd) => dispatch!(@run $simd, $body),
            $crate::kernel::Isa::Scalar($simd) => dispatch!(@run $simd, $body),
        }
    };
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Isa::Avx512($simd) => dispatch!(@run $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Isa::Avx2($simd) => dispatch!(@run $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernel::Isa::Neon($simd) => dispatch!(@run $simd, $body),
            $crate::kernel::Isa::Scalar($simd) => dispatch!(@run $simd, $body),
        }
    };
    (@run $simd:ident, $body:expr) => {
        pulp::Simd::vectorize($simd, $crate::kernel::run_once(#[inline(always)] || $body))
    };
}

/// Makes a count a constant, so that loops over it unroll into registers. It is one of those
/// listed, by default from 1 to 12.
macro_rules! with_constant {
    ($count:expr, |$name:ident| $body:expr) => {
        with_constant!($count, [1 2 3 4 5 6 7 8 9 10 11 12], |$name| $body)
    };
    ($count:expr, [$($value:literal)*], |$name:ident| $body:expr) => {
        match $count {
            $($value => {
                const $name: usize = $value;
                $body
            })*
            count => unreachable!("no kernel is compiled for {count}"),
        }
    };
}

pub(super) use {dispatch, with_constant};
