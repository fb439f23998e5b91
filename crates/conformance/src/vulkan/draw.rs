//! Draws that run a vertex or a fragment shader unchanged, and bring back all that it returns.
//!
//! A vertex shader's points go to a geometry shader, which writes them to memory. A fragment shader
//! shades one triangle into targets of 32-bit channels.

use anyhow::{Result, ensure};
use ash::{Device, vk};
use spirv::BuiltIn;

use super::pipeline::{Layout, Shader};
use super::run::{Outputs, Run};
use super::stages;
use crate::inputs::{Format, Image, SIDE, Triangle, Vertices};
use crate::module::{Module, Slot, Word, to_bytes, to_words};

/// What a target holds where nothing was drawn: a depth, and as unlikely as any other word.
const BLANK: u32 = 0x3e5a_5a5a;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const TARGET: vk::Extent2D = vk::Extent2D { width: SIDE, height: SIDE };

/// What differs between the two kinds of draw.
#[derive(Default)]
struct Draw<'a> {
    shaders: &'a [Shader],
    input: vk::PipelineVertexInputStateCreateInfo<'a>,
    triangle: Option<&'a Triangle>,
    /// Colours, and then any depth.
    targets: &'a [(Image, vk::ImageView)],
    /// The count of vertices, the first of them, and the instance.
    vertices: [u32; 3],
}

fn location(word: &Word) -> Option<(u32, u32)> {
    if let Slot::Location(location, component) = word.slot {
        Some((location, component))
    } else {
        None
    }
}

/// For each location up to the last, its first word.
fn by_location(words: &[Word]) -> Vec<Option<&Word>> {
    let count = words.iter().filter_map(location).map(|(at, _)| at + 1).max().unwrap_or(0);
    (0..count)
        .map(|at| words.iter().find(|word| location(word).is_some_and(|it| it.0 == at)))
        .collect()
}

impl Run<'_> {
    fn helper(&self, stage: &str, flags: vk::ShaderStageFlags, source: &str) -> Result<Shader> {
        self.scope.plain_shader(&self.toolchain.glsl(stage, source, 5)?, flags)
    }

    pub fn draw_points(
        &self,
        module: &Module,
        layout: &Layout,
        vertices: &Vertices,
    ) -> Result<Outputs> {
        let locations = by_location(&vertices.words);
        let (stride, count) = (4 * locations.len(), vertices.values.len());
        let mut data = vec![0; stride * (vertices.first as usize + count)];
        for (vertex, values) in (vertices.first as usize..).zip(&vertices.values) {
            for ((at, component), &value) in vertices.words.iter().filter_map(location).zip(values)
            {
                data[vertex * stride + (4 * at + component) as usize] = value;
            }
        }
        let attributes = (0..).zip(locations).filter_map(|(location, word)| {
            let format = Format::widest(word?.scalar).raw;
            Some(vk::VertexInputAttributeDescription {
                location,
                binding: 0,
                format,
                offset: 16 * location,
            })
        });
        let attributes: Vec<_> = attributes.collect();
        let bindings = [vk::VertexInputBindingDescription::default().stride(4 * stride as u32)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings);
        let buffer = self.scope.buffer(&to_bytes(&data))?;
        // SAFETY: the buffer holds every attribute of every vertex.
        unsafe { self.scope.raw.cmd_bind_vertex_buffers(self.commands, 0, &[buffer.raw], &[0]) };

        let words = module.compared_outputs();
        let record = self.scope.buffer(&to_bytes(&vec![BLANK; count * words.len()]))?;
        self.push(layout, stages::RECORD_ADDRESS, &record.address.to_le_bytes());
        let recorder =
            self.helper("geom", vk::ShaderStageFlags::GEOMETRY, &stages::record_vertices(&words))?;
        let draw = Draw {
            shaders: &[self.scope.shader(module)?, recorder],
            input: input.vertex_attribute_descriptions(&attributes),
            vertices: [count as u32, vertices.first, vertices.instance],
            ..Draw::default()
        };
        self.draw(&draw, layout)?;
        Ok(Box::new(move || {
            let all = to_words(&record.read());
            (0..count).map(|at| Some(all[at * words.len()..][..words.len()].to_vec())).collect()
        }))
    }

    pub fn draw_triangle(
        &self,
        module: &Module,
        layout: &Layout,
        triangle: &Triangle,
    ) -> Result<Outputs> {
        let (words, view) = (module.compared_outputs(), self.inputs.view.unwrap_or(0));
        ensure!(words.is_empty() || triangle.samples == 1, "samples must be written to a buffer");
        let colours =
            by_location(&words).into_iter().map(|word| Some(word.unwrap_or(&words[0]).scalar));
        let has_depth = words.iter().any(|word| word.slot == Slot::BuiltIn(BuiltIn::FragDepth, 0));
        let images =
            colours.chain(has_depth.then_some(None)).map(|it| Image::target(it, view + 1, BLANK));
        let images: Vec<_> = images.collect();
        let placed = images
            .iter()
            .map(|it| self.scope.image(self.commands, it))
            .collect::<Result<Vec<_>>>()?;
        let targets: Vec<_> = images.into_iter().zip(placed.iter().map(|it| it.view)).collect();
        let corners =
            self.helper("vert", vk::ShaderStageFlags::VERTEX, &stages::corners(triangle))?;
        let shaders = &[self.scope.shader(module)?, corners];
        let draw = Draw {
            shaders,
            triangle: Some(triangle),
            targets: &targets,
            vertices: [3, 0, 0],
            ..Draw::default()
        };
        self.barrier();
        self.draw(&draw, layout)?;
        self.barrier();
        targets
            .iter()
            .zip(&placed)
            .for_each(|((image, _), it)| self.scope.download(self.commands, image, it));
        Ok(Box::new(move || {
            let all: Vec<_> = placed.iter().map(|it| to_words(&it.texels.read())).collect();
            let pixels = (view * SIDE * SIDE..(view + 1) * SIDE * SIDE).map(|pixel| {
                let read = |word| match location(word) {
                    Some((at, component)) => all[at as usize][(4 * pixel + component) as usize],
                    None => all[all.len() - 1][pixel as usize],
                };
                Some(words.iter().map(read).collect::<Vec<_>>())
                    .filter(|it| it.iter().any(|&it| it != BLANK))
            });
            pixels.collect()
        }))
    }

    fn draw(&self, draw: &Draw, layout: &Layout) -> Result<()> {
        let (raw, [count, first, instance]) = (self.scope.raw, draw.vertices);
        let (pass, framebuffer) = self.render_pass(draw)?;
        let pipeline = self.pipeline(draw, layout, pass)?;
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
        // SAFETY: the pipeline is for this pass, and the sets of `layout` are bound.
        unsafe {
            raw.cmd_begin_render_pass(
                self.commands,
                &begin.render_area(TARGET.into()),
                vk::SubpassContents::INLINE,
            );
            raw.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            raw.cmd_draw(self.commands, count, 1, first, instance);
            raw.cmd_end_render_pass(self.commands);
        }
        Ok(())
    }

    /// The targets come first, and then the input attachments in the order of their bindings.
    fn render_pass(&self, draw: &Draw) -> Result<(vk::RenderPass, vk::Framebuffer)> {
        let images = self.inputs.images.iter().zip(self.images.iter().map(|placed| placed.view));
        let inputs = images.filter(|(image, _)| image.kind == vk::DescriptorType::INPUT_ATTACHMENT);
        let (images, views): (Vec<_>, Vec<_>) =
            draw.targets.iter().map(|it| (&it.0, it.1)).chain(inputs).unzip();
        let describe = |image: &&Image| {
            let samples = vk::SampleCountFlags::from_raw(image.samples);
            let description =
                vk::AttachmentDescription::default().format(image.format.raw).samples(samples);
            description.initial_layout(GENERAL).final_layout(GENERAL)
        };
        let attachments: Vec<_> = images.iter().map(describe).collect();
        let all = (0..images.len() as u32)
            .map(|attachment| vk::AttachmentReference { attachment, layout: GENERAL });
        let all: Vec<_> = all.collect();
        let (targets, inputs) = all.split_at(draw.targets.len());
        let (colours, depth) = targets.split_at(draw.colours());
        let subpass =
            vk::SubpassDescription::default().color_attachments(colours).input_attachments(inputs);
        let subpasses =
            [depth.first().map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        let masks = [self.inputs.view.map_or(0, |view| 1 << view)];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: each attachment is described as it was made, and has the size of the targets.
        unsafe {
            let pass = self.scope.raw.create_render_pass(&info.push_next(&mut multiview), None);
            let pass = self.scope.own(pass, Device::destroy_render_pass)?;
            let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
            let made =
                self.scope.raw.create_framebuffer(&info.width(SIDE).height(SIDE).layers(1), None);
            Ok((pass, self.scope.own(made, Device::destroy_framebuffer)?))
        }
    }

    fn pipeline(&self, draw: &Draw, layout: &Layout, pass: vk::RenderPass) -> Result<vk::Pipeline> {
        let specialization = draw.shaders[0].specialization();
        let stages =
            [draw.shaders[0].stage().specialization_info(&specialization), draw.shaders[1].stage()];
        let topology = draw
            .triangle
            .map_or(vk::PrimitiveTopology::POINT_LIST, |_| vk::PrimitiveTopology::TRIANGLE_LIST);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let [x, y, width, height] = draw.triangle.map_or([0, 0, SIDE, SIDE], |it| it.area);
        let offset = vk::Offset2D { x: x as i32, y: y as i32 };
        let scissors = [vk::Rect2D { offset, extent: vk::Extent2D { width, height } }];
        let viewports = [vk::Viewport::default()
            .width(2.0 * SIDE as f32)
            .height(2.0 * SIDE as f32)
            .max_depth(1.0)];
        let view = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let is_front = draw.triangle.is_some_and(|it| it.front_facing);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(draw.triangle.is_none())
            .front_face(if is_front {
                vk::FrontFace::CLOCKWISE
            } else {
                vk::FrontFace::COUNTER_CLOCKWISE
            })
            .line_width(1.0);
        let samples = vk::SampleCountFlags::from_raw(draw.triangle.map_or(1, |it| it.samples));
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::ALWAYS);
        let write = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let writes = vec![write; draw.colours()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&draw.input)
            .input_assembly_state(&assembly)
            .viewport_state(&view)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout.raw)
            .render_pass(pass);
        // SAFETY: this is all the state that a pipeline without tessellation has.
        unsafe { self.scope.graphics_pipeline(info) }
    }
}

impl Draw<'_> {
    fn colours(&self) -> usize {
        self.targets.iter().filter(|(image, _)| !image.format.is_depth()).count()
    }
}
