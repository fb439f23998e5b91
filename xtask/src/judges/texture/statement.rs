//! An image operation in PTX.

use sassafras_ir::{AtomicOp, Dim, ImageArgs, ImageOp, Lod, Type};

use super::cases::{Case, RESULTS, ROLE_BYTES, THREAD_BYTES};

/// A kernel that loads word `n` of its buffer into `w<n>`, and stores `r0` to `r3`.
pub fn kernel(name: &str, case: &Case) -> String {
    let load = |word| format!("ld.global.b32 w{word}, [data+{}];", 4 * word);
    let store = |channel| format!("st.global.b32 [data+{}], r{channel};", RESULTS + 4 * channel);
    let (loads, stores): (String, String) =
        ((0..RESULTS / 4).map(load).collect(), case.channels().into_iter().map(store).collect());
    // From SM90 ptxas needs a handle that is the same in all lanes.
    let handle = match case.has_constant_handle {
        true => "ld.param.u64 handle, [image];",
        false => "ld.global.u32 handle, [data];",
    };
    format!(
        ".visible .entry {name}(.param .u64 buffer, .param .u64 image) {{
         .reg .b32 w<{}>, r<4>, t, zero; .reg .u64 data, handle;
         ld.param.u64 data, [buffer]; cvta.to.global.u64 data, data; mov.b32 zero, 0;
         {handle} mov.u32 t, %tid.x; mad.wide.u32 data, t, {THREAD_BYTES}, data;
         {loads} {} {stores} ret; }}\n",
        RESULTS / 4,
        statement(case)
    )
}

/// Three elements are padded to four.
fn vector(parts: &[&[String]]) -> String {
    let elements = parts.concat();
    format!("{{{}{}}}", elements.join(", "), if elements.len() == 3 { ", zero" } else { "" })
}

pub fn statement(case: &Case) -> String {
    let image = case.image;
    let mut first = (0..).step_by(ROLE_BYTES as usize / 4);
    let names: [Vec<String>; 9] = image.operand_shapes(Type::U32).map(|(_, count)| {
        (first.next().unwrap_or_default()..).take(count).map(|word| format!("w{word}")).collect()
    });
    let args = ImageArgs::from_roles(names.each_ref().map(Vec::as_slice));
    let shape = match image.dim {
        Dim::D1 => "1d",
        Dim::D3 => "3d",
        Dim::Cube => "cube",
        Dim::Multisampled => "2dms",
        _ => "2d",
    };
    let shape = format!("{}{shape}", if image.array { "a" } else { "" });
    let place = format!("[handle, {}]", vector(&[args.sample, args.layer, args.coordinates]));
    let texel = "{r0, r1, r2, r3}";
    let x = args.coordinates.first().map_or("", String::as_str);
    match image.op {
        ImageOp::Size => {
            let sides = ["width", "height", "depth"].into_iter().take(image.dim.axes()).enumerate();
            sides
                .map(|(at, side)| format!("txq.level.{side}.b32 r{at}, [handle], {};", args.lod[0]))
                .collect()
        }
        // Raw accesses count x in bytes.
        ImageOp::Load => {
            format!("shl.b32 {x}, {x}, 4; suld.b.{shape}.v4.b32.zero {texel}, {place};")
        }
        ImageOp::Store => format!("sust.p.{shape}.v4.b32.trap {place}, {};", vector(&[args.data])),
        ImageOp::Atomic(op) => {
            let (name, ty) = match op {
                AtomicOp::Add => ("add", "u32"),
                AtomicOp::SMin => ("min", "s32"),
                AtomicOp::UMax => ("max", "u32"),
                _ => ("or", "b32"),
            };
            format!(
                "shl.b32 {x}, {x}, 2; sured.b.{name}.{shape}.{ty}.zero {place}, {};",
                args.data[0]
            )
        }
        op => {
            let (name, mut operands) = match (op, image.lod) {
                (ImageOp::Gather(channel), _) => {
                    (format!("tld4.{}", ["r", "g", "b", "a"][usize::from(channel)]), vec![])
                }
                (_, Lod::Gradients) => (
                    "tex.grad".into(),
                    args.lod.chunks(image.dim.axes()).map(|it| vector(&[it])).collect(),
                ),
                (_, Lod::Explicit) => ("tex.level".into(), args.lod.to_vec()),
                _ if image.dim == Dim::Multisampled => ("tex".into(), vec![]),
                _ => ("tex.level".into(), vec!["zero".into()]),
            };
            operands.extend((!args.offsets.is_empty()).then(|| vector(&[args.offsets])));
            operands.extend_from_slice(args.reference);
            let types = if op == ImageOp::Fetch { "u32.s32" } else { "f32.f32" };
            format!(
                "{name}.{shape}.v4.{types} {texel}, {};",
                [vec![place], operands].concat().join(", ")
            )
        }
    }
}
