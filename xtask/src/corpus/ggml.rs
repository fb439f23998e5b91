//! The shaders of llama.cpp's Vulkan back end, cut out of its library.
//!
//! Their specialization constants default to placeholders, mostly a workgroup of 1. Each file gets
//! the values that ggml passes on an NVIDIA GPU as its defaults.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::elf::{FileHeader64, SHT_DYNSYM};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex};
use regex_lite::Regex;
use xshell::{Shell, cmd};

use crate::tools::{GLSLANG, LLAMA_CPP};

/// Families of element types, as the patterns name them.
const FAMILIES: [(&str, &str); 4] = [
    ("{legacy}", "q4_0|q4_1|q5_0|q5_1|q8_0"),
    ("{iq}", "iq[2-4]_[a-z]+|[mn][xv]fp4"),
    ("{some}", "q4_0|q8_0|q4_k|q6_k"),
    ("{floats}", "f32_f32|f16_f32|bf16"),
];

/// A suffix for the file's name, a pattern for ggml's names, and the constants with ids 0, 1, 2...
#[rustfmt::skip]
const VARIANTS: &[(&str, &str, &str)] = &[
    (".m", "matmul_({floats})(_aligned)?(_fp32)?", "128 64 64 16 32 32 2 4 2 1 32"),
    (".l", "matmul_(id_subgroup_)?({floats})_aligned(_f16acc|_fp32)", "128 128 128 16 64 64 2 4 4 1 32"),
    (".m", "matmul_({legacy}|q[2-6]_k|{iq}|iq1_.)_f32_aligned_f16acc", "128 64 64 32 32 32 2 4 2 1 32"),
    (".l", "matmul_(id_subgroup_)?({some})_f32_aligned(_f16acc|_fp32)", "128 128 128 32 64 64 2 4 4 1 32"),
    (".l", "matmul_({legacy}|mxfp4)_q8_1", "128 128 128 32 64 64 2 4 4 1 32"),
    (".l", "matmul_q[2-6]_k_q8_1", "128 128 128 32 64 64 1 4 4 1 32"),
    (".n1", "mul_mat_vec_(id_)?(f32|q8_0)_f32_f32_subgroup_no_shmem", "32 1 1"),
    (".n1", "mul_mat_vec_(b?f16|q[45]_[01]|q[2-6]_k)_f32_f32_subgroup_no_shmem", "32 2 1"),
    (".n1", "mul_mat_vec_({iq})_f32_f32_subgroup_no_shmem", "32 4 1"),
    (".n1", "mul_mat_vec_(id_)?(f16|q4_0|q4_k)_f32_f32_subgroup", "128 2 1"),
    (".n8", "mul_mat_vec_(b?f16|q[36]_k)_f32_f32_subgroup_no_shmem", "32 2 8"),
    (".n8", "mul_mat_vec_(iq2_xs|iq3_s|iq4_nl)_f32_f32_subgroup_no_shmem", "32 4 8"),
    (".n4", "mul_mat_vec_({legacy}|q[45]_k)_q8_1_f32_subgroup_no_shmem", "32 1 4"),
    (".d64", "flash_attn_f32_f16(_fp32)?", "128 4 32 64 64 1 8 1 32 1 2 0 1 1 2 2"),
    (".d64", "flash_attn_f32_f16_int8", "128 4 32 64 64 1 8 1 32 1 2 0 8 8 34 34"),
    (".d128r1", "flash_attn_f32_f16(_f16acc|_fp32)?", "128 1 64 128 128 0 8 1 32 1 2 0 1 1 2 2"),
    (".d128", "flash_attn_f32_f16(_f16acc|_fp32)?", "128 16 32 128 128 0 8 4 32 1 2 0 1 1 2 2"),
    (".d256", "flash_attn_f32_f16(_fp32)?", "128 16 32 256 256 0 8 4 32 0 2 0 1 1 2 2"),
    (".d576", "flash_attn_f32_f16(_fp32)?", "128 16 32 576 512 0 8 4 32 0 2 0 1 1 2 2"),
    ("", "fa_mask_opt", "128 4 8 32"),
    ("", "conv(_transpose_)?2d_(f16_)?f32_unroll", "256 64 32 32 4 0 4 1 1 0 0 1 1 3 3"),
    ("", "soft_max(_back)?_f32(_f16)?|(argmax|sum_rows)_f32", "32"),
    ("", "im2col_f32(_f16)?_bda|count_equal_i32|fa_split_k_reduce", "32"),
    ("", "quantize_q8_1_x4_subgroup", "32"),
    ("", "soft_max_large[123]_f32", "128 4"),
    ("", "mul_mat_vec_p021_f16_f32_subgroup_add", "32 4"),
    ("", "rms_norm_(partials_|mul_rope_f32_)?f32", "false true"),
    ("", "multi_add_(rms_)?f32", "4"),
    ("", "argsort_f32", "1024 10"),
    ("", "argsort_large_f32", "512 2"),
    ("", "cumsum_f32", "256 32 4"),
    ("", "topk_moe_f32", "32 128 0"),
    ("", "topk_nary_search_f32", "256 32 5"),
    ("", "solve_tri_f32", "0 64 64 96 128"),
    ("", "ssm_scan_subgroup_f32", "128 32"),
    ("", "ssm_conv_f32", "32 16 true true"),
    ("", "gated_delta_net_f32", "128 0 32 8"),
    ("", "upscale_f32", "2"),
    ("", "(add|div)_f32_f32_f32|mul_f16_f16_f16|set_rows_(f16|q4_0|q8_0|iq4_nl)_i64", ""),
    ("", "(norm|group_norm|l2_norm|rms_norm_back|rwkv_wkv[67]|opt_step_adamw|pool2d|pad|concat|scale)_f32", ""),
    ("", "(gelu|gelu_erf|silu|tanh|softplus|round|sin|log|swiglu|geglu|timestep_embedding)_f32|(exp|silu)_f16", ""),
    ("", "rope_(norm|neox|multi|vision)_f(16|32)|conv2d_dw_whcn_f32|conv_transpose_1d_f32|mul_mat_vec_nc_f16_f32", ""),
    ("", "dequant_({legacy}|q4_k|iq2_xs|iq3_s)|get_rows_({some}|f16|iq1_m)_f32|split_k_reduce|count_experts", ""),
    ("", "cpy_f32_(q4_0|q5_1|q8_0|iq4_nl|f16|bf16)|cpy_q4_0_f32|cpy_transpose_32|contig_cpy_f32_f16", ""),
];

pub fn build(out: &Path) -> Result<()> {
    let library = LLAMA_CPP.read("lib/libggml-vulkan.so.0.12.0")?;
    let modules = modules(&library)?;
    let (shell, optimiser) = (Shell::new()?, GLSLANG.path()?.with_file_name("spirv-opt"));
    for (suffix, pattern, values) in VARIANTS {
        let pattern =
            FAMILIES.iter().fold(pattern.to_string(), |it, (name, by)| it.replace(name, by));
        let regex = Regex::new(&format!("^({pattern})$"))?;
        let pairs =
            values.split_whitespace().enumerate().map(|(id, value)| format!("{id}:{value} "));
        let pairs: String = pairs.collect();
        let flags = ["--set-spec-const-default-value", &pairs];
        let flags = if pairs.is_empty() { &[][..] } else { &flags };
        let matching: Vec<_> = modules.iter().filter(|(name, _)| regex.is_match(name)).collect();
        ensure!(!matching.is_empty(), "no shader matches {pattern}");
        for (name, module) in matching {
            let file = out.join(format!("{name}{suffix}.spv"));
            cmd!(shell, "{optimiser} {flags...} - -o {file}").quiet().stdin(module).run()?;
        }
    }
    Ok(())
}

/// The name and contents of each symbol `NAME_data`.
fn modules(library: &[u8]) -> Result<Vec<(&str, &[u8])>> {
    let sections = FileHeader64::<LE>::parse(library)?.sections(LE, library)?;
    let symbols = sections.symbols(LE, library, SHT_DYNSYM)?;
    let mut modules = Vec::new();
    for symbol in symbols.iter().filter(|symbol| !symbol.is_undefined(LE)) {
        let name = str::from_utf8(symbols.symbol_name(LE, symbol)?)?;
        let Some(name) = name.strip_suffix("_data") else { continue };
        let section = sections.section(SectionIndex(symbol.st_shndx(LE).into()))?;
        let start = (symbol.st_value(LE) - section.sh_addr(LE)) as usize;
        let contents = section.data(LE, library)?.get(start..start + symbol.st_size(LE) as usize);
        modules.push((name, contents.context("a symbol lies outside its section")?));
    }
    Ok(modules)
}
