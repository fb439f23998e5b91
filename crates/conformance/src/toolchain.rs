//! glslang and SPIRV-Tools.
//!
//! GLSL goes through glslang's library, since its program spends a quarter of a second on starting.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, ptr, slice};

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use tempfile::TempDir;

use crate::module::{to_bytes, to_words};

pub struct Toolchain {
    programs: PathBuf,
    glslang: Library,
    limits: Library,
}

/// `glslang_input_t`.
#[repr(C)]
struct Input {
    language: c_int,
    stage: c_int,
    client: c_int,
    client_version: u32,
    target_language: c_int,
    target_version: u32,
    code: *const c_char,
    default_version: c_int,
    default_profile: c_int,
    force_default_version: c_int,
    forward_compatible: c_int,
    messages: c_int,
    limits: *const c_void,
    include_callbacks: [*const c_void; 4],
}

type Handle = *mut c_void;

/// Asks for SPIR-V's and Vulkan's rules.
const MESSAGES: c_int = 1 << 3 | 1 << 4;

/// Calls a function of a library, whose C signature the caller states.
macro_rules! call {
    ($library:expr, $name:literal($($argument:expr => $ty:ty),*) -> $result:ty) => {
        $library.get::<unsafe extern "C" fn($($ty),*) -> $result>($name)?($($argument),*)
    };
}

/// The least Vulkan 1.x that takes SPIR-V 1.`minor`.
fn vulkan_minor(minor: u32) -> u32 {
    [0, 1, 1, 1, 2, 2, 3][minor as usize]
}

impl Toolchain {
    /// `folder` holds `bin` and `lib`.
    pub fn open(folder: &Path) -> Result<Self> {
        // SAFETY: these are glslang's libraries, and the function takes nothing.
        unsafe {
            let glslang = Library::new(folder.join("lib/libglslang.so.16"))?;
            let limits = Library::new(folder.join("lib/libglslang-default-resource-limits.so.16"))?;
            call!(glslang, b"glslang_initialize_process"() -> c_int);
            Ok(Self { programs: folder.join("bin"), glslang, limits })
        }
    }

    /// Compiles GLSL to SPIR-V 1.`minor`. `stage` is a file extension, such as `comp`.
    pub fn glsl(&self, stage: &str, source: &str, minor: u32) -> Result<Vec<u32>> {
        let stages = ["vert", "tesc", "tese", "geom", "frag", "comp"];
        let stage = stages.iter().position(|&it| it == stage).context("no such stage")? as c_int;
        let (code, library) = (CString::new(source)?, &self.glslang);
        // SAFETY: the signatures and `Input` are those of glslang_c_interface.h at the pinned version.
        // `input` and `code` outlive the shader, which outlives the program.
        unsafe {
            let input = Input {
                language: 1,
                stage,
                client: 1,
                client_version: 1 << 22 | vulkan_minor(minor) << 12,
                target_language: 1,
                target_version: 1 << 16 | minor << 8,
                code: code.as_ptr(),
                default_version: 460,
                default_profile: 1,
                force_default_version: 0,
                forward_compatible: 0,
                messages: MESSAGES,
                limits: call!(self.limits, b"glslang_default_resource"() -> *const c_void),
                include_callbacks: [ptr::null(); 4],
            };
            let shader = call!(library, b"glslang_shader_create"(&input => *const Input) -> Handle);
            let program = call!(library, b"glslang_program_create"() -> Handle);
            let words = self.translate(shader, program, &input);
            call!(library, b"glslang_program_delete"(program => Handle) -> ());
            call!(library, b"glslang_shader_delete"(shader => Handle) -> ());
            words
        }
    }

    /// # Safety
    ///
    /// `shader` was made from `input`, and `program` is new.
    unsafe fn translate(&self, shader: Handle, program: Handle, input: &Input) -> Result<Vec<u32>> {
        let it = &self.glslang;
        // SAFETY: as in `glsl`. What glslang returns is copied while its owner lives.
        unsafe {
            if call!(it, b"glslang_shader_preprocess"(shader => Handle, input => *const Input) -> c_int)
                == 0
                || call!(it, b"glslang_shader_parse"(shader => Handle, input => *const Input) -> c_int)
                    == 0
            {
                let log =
                    call!(it, b"glslang_shader_get_info_log"(shader => Handle) -> *const c_char);
                bail!("glslang: {}", CStr::from_ptr(log).to_string_lossy().trim());
            }
            call!(it, b"glslang_program_add_shader"(program => Handle, shader => Handle) -> ());
            if call!(it, b"glslang_program_link"(program => Handle, MESSAGES => c_int) -> c_int)
                == 0
            {
                let log =
                    call!(it, b"glslang_program_get_info_log"(program => Handle) -> *const c_char);
                bail!("glslang: {}", CStr::from_ptr(log).to_string_lossy().trim());
            }
            call!(it, b"glslang_program_SPIRV_generate"(program => Handle, input.stage => c_int) -> ());
            let length = call!(it, b"glslang_program_SPIRV_get_size"(program => Handle) -> usize);
            let words =
                call!(it, b"glslang_program_SPIRV_get_ptr"(program => Handle) -> *const u32);
            ensure!(length > 0, "glslang wrote nothing");
            Ok(slice::from_raw_parts(words, length).to_vec())
        }
    }

    /// Compiles GLSL or HLSL with the glslang program, which takes `flags`.
    pub fn glslang(
        &self,
        stage: &str,
        source: &str,
        minor: u32,
        flags: &[&str],
    ) -> Result<Vec<u32>> {
        let (vulkan, version) =
            (format!("vulkan1.{}", vulkan_minor(minor)), format!("spirv1.{minor}"));
        let common = ["-V", "-S", stage, "--target-env", &vulkan, "--target-env", &version];
        self.convert("glslang", &[&common, flags].concat(), source.as_bytes())
    }

    pub fn assemble(&self, source: &str, minor: u32) -> Result<Vec<u32>> {
        self.convert("spirv-as", &["--target-env", &format!("spv1.{minor}")], source.as_bytes())
    }

    /// `spirv-opt -O`, which validates its input.
    pub fn optimise(&self, words: &[u32]) -> Result<Vec<u32>> {
        let flags = ["-O", "--preserve-bindings", "--scalar-block-layout"];
        let version = format!("--target-env=spv1.{}", words[1] >> 8 & 0xff);
        self.convert("spirv-opt", &[&flags[..], &[&version]].concat(), &to_bytes(words))
    }

    fn convert(&self, program: &str, flags: &[&str], input: &[u8]) -> Result<Vec<u32>> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("in"), input)?;
        let mut command = Command::new(self.programs.join(program));
        let output = command.current_dir(&folder).args(flags).args(["in", "-o", "out"]).output()?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&said).trim());
        Ok(to_words(&fs::read(folder.path().join("out"))?))
    }
}
