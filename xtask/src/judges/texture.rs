//! The operands of our texture instructions, against those of ptxas for the same sample.
//!
//! Both programs load u, v, the level and the handle from a buffer, and store some channels after them.
//! From SM90 ptxas passes the handle in a uniform register, so there it confirms everything but the
//! handle's place. Compute kernels have no implicit level; ours must differ from level zero only in
//! its suffix.

use anyhow::{Context, Result, ensure};
use sassafras::{Options, Shader, compile};
use sassafras_isa::Mod;
use sassafras_sm::Sm;

use super::dataflow::{Sample, Trace, channel_name};
use super::ptx;
use crate::tools::ptxas;

/// Where the first channel is stored, in words.
const FIRST_OUTPUT: u32 = 4;
const CHANNELS: [&[u32]; 4] = [&[0, 1, 2, 3], &[0, 2, 3], &[1, 3], &[2]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Explicit,
    Zero,
    Implicit,
}

pub fn judge(sm: Sm) -> Result<String> {
    let levels = [Level::Explicit, Level::Zero, Level::Implicit];
    let cases = levels.iter().flat_map(|&level| CHANNELS.map(|channels| (level, channels)));
    for (level, channels) in cases.clone() {
        compare(sm, level, channels)
            .with_context(|| format!("{level:?} level, channels {channels:?}"))?;
    }
    Ok(format!("{} samples take their operands as ptxas's do", cases.count()))
}

fn compare(sm: Sm, level: Level, channels: &[u32]) -> Result<()> {
    let cubin = ptxas(sm, &ptx::module(sm, &as_ptx(level, channels)), &[])?;
    let kernel = sassafras_cubin::read(&cubin)?.pop().context("ptxas wrote no kernel")?;
    let mut theirs = only_sample(sm, &kernel.code, channels).context("in ptxas's code")?;
    if level == Level::Implicit {
        ensure!(theirs.level.take() == Some(Mod::Lz), "ptxas did not use .LZ");
    }
    let compiled = compile(&Shader::from_ron(&as_ron(level, channels))?, &Options::new(sm))?;
    let ours = only_sample(sm, compiled.code(), channels).context("in our code")?;
    ensure!(ours == theirs, "we pass {ours:?}, and ptxas {theirs:?}");
    Ok(())
}

/// The program's one sample, once each channel has been seen to reach its place.
fn only_sample(sm: Sm, code: &[u8], channels: &[u32]) -> Result<Sample> {
    let mut trace = Trace::of(sm, code)?;
    let expected =
        channels.iter().map(|&channel| (4 * (FIRST_OUTPUT + channel), channel_name(channel)));
    ensure!(trace.stores == expected.collect(), "the stores are {:?}", trace.stores);
    ensure!(trace.samples.len() == 1, "there are {} samples", trace.samples.len());
    let sample = trace.samples.remove(0);
    let mut operands = sample.first.iter().chain(&sample.second);
    ensure!(operands.all(|name| name.starts_with("global")), "an operand was lost: {sample:?}");
    Ok(sample)
}

fn as_ptx(level: Level, channels: &[u32]) -> String {
    let level = if level == Level::Explicit { "level" } else { "0f00000000" };
    let store =
        |channel| format!("st.global.f32 [data+{}], c{channel};", 4 * (FIRST_OUTPUT + channel));
    let stores: String = channels.iter().map(store).collect();
    format!(
        ".visible .entry k(.param .u64 buffer) {{
         .reg .f32 u, v, level, c<4>; .reg .u64 data, handle;
         ld.param.u64 data, [buffer]; cvta.to.global.u64 data, data;
         ld.global.f32 u, [data]; ld.global.f32 v, [data+4]; ld.global.f32 level, [data+8];
         ld.global.u32 handle, [data+12];
         tex.level.2d.v4.f32.f32 {{c0, c1, c2, c3}}, [handle, {{u, v}}], {level};
         {stores} ret; }}"
    )
}

fn as_ron(level: Level, channels: &[u32]) -> String {
    let level = match level {
        Level::Explicit => r#", Load(F32, At("data", 2))"#,
        Level::Zero => ", 0.0",
        Level::Implicit => "",
    };
    let store =
        |channel| format!(r#"Store(At("data", {}), "texel[{channel}]"),"#, FIRST_OUTPUT + channel);
    let stores: String = channels.iter().map(store).collect();
    format!(
        r#"Shader(version: 1, name: "k", stage: Fragment, params: [("data", Ptr)], blocks: [(
            body: [
                ("uv", Load(F32x2, At("data", 0))),
                ("texel", Sample(Load(U32, At("data", 3)), "uv"{level})),
                {stores}
            ],
            end: Return,
        )])"#
    )
}
