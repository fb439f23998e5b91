//! The packages of the tools that need more than one file.

use super::conda::{Bundle, Package};
use super::python::Wheels;

#[rustfmt::skip]
const LIBGCC: Package = Package("libgcc-16.2.0-ha9f2e26_7", "e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea");
#[rustfmt::skip]
const LIBSTDCXX: Package = Package("libstdcxx-16.2.0-h934c35e_7", "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745");
#[rustfmt::skip]
const SPIRV_TOOLS: Package = Package("spirv-tools-2026.4-h7148c6a_0", "a24d01b6ebb6050734eb305ed08ba194b40f0d6682244485bb94f9c5f3588095");
#[rustfmt::skip]
const LIBXCB: Package = Package("libxcb-1.17.0-hb83e432_2", "7b49e6fd2a584b7f072943e6adf4149677af5121246975278804782d37752837");
#[rustfmt::skip]
const LIBX11: Package = Package("xorg-libx11-1.8.13-he1eb515_1", "68053eebfa9f0d91666786c8fb5839d989aa9b869add92cb8815228bb2d7302c");
#[rustfmt::skip]
const LIBXAU: Package = Package("xorg-libxau-1.0.12-h7cc23a3_2", "3ec065b94554dc48a4ca582a960a5484bc166b26e83ce0954653e08d17e8bd53");
#[rustfmt::skip]
const LIBXDMCP: Package = Package("xorg-libxdmcp-1.1.5-h7cc23a3_2", "8a095df9bc1d2e50f2504ce8858a047ae29ea634aad6cc0b43298c63361da6d9");
#[rustfmt::skip]
const LOADER: Package = Package("libvulkan-loader-1.4.357.0-h0e34353_2", "a70c25b66321ee77f9892b205e3247263c400803f543dc8aca53d569a59c5a77");
#[rustfmt::skip]
pub const LLAMA_CPP: Package = Package("llama.cpp-9222-cpu_mkl_h261e0c4_0", "4d5b097a4996dc407c01f4ff3351a88e0763b392f8547f2b7fa16a18b049be2c");

#[rustfmt::skip]
pub const SHADER_TOOLS: Bundle = Bundle(&[
    Package("glslang-16.6.0-h980caa0_0", "390b9e94b29b53366673e5460b433c9daa34788f5cdabf8b30bf40cf086c60dd"),
    SPIRV_TOOLS, LIBGCC, LIBSTDCXX,
]);

/// Lavapipe, the Vulkan loader, and every library that they link to but the C library.
#[rustfmt::skip]
pub const VULKAN: Bundle = Bundle(&[
    Package("mesa-lavapipe-26.2.3-h1d927ee_0", "b33364c47fb374dd6ddd8aa01ad811bd5b658a6427cefd2a14a5e11474390e18"),
    LOADER,
    Package("libllvm23-23.1.3-h474f4eb_0", "7ce347e2da1502442d4df406101cfaf429927b7a9410badadd3f147d3cbf2d00"),
    Package("icu-78.3-py310h44b86e0_2", "9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432"),
    Package("libdrm-2.4.129-h7cc23a3_0", "ea46b0ca0fa16af1f8b329b740e6cd8b4577c5378fa8717b28a885f70668633d"),
    Package("libexpat-2.8.5-hd2095e1_0", "6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0"),
    Package("libiconv-1.18-h0cb94f2_3", "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6"),
    LIBXCB,
    Package("libxml2-16-2.15.4-hf3af7cc_1", "d1906463070c21f3215cd5de93164f31c44d5bac6ae9b5d8f5adf42b1e304039"),
    Package("libzlib-1.3.2-h25fd6f3_3", "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736"),
    LIBX11,
    LIBXAU,
    LIBXDMCP,
    Package("xorg-libxshmfence-1.3.3-hb9d3cd8_0", "c0830fe9fa78d609cd9021f797307e7e0715ef5122be3f784765dad1b4d8a193"),
    Package("zstd-1.5.7-hb78ec9c_7", "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60"),
    SPIRV_TOOLS, LIBGCC, LIBSTDCXX,
]);

/// vulkaninfo, the loader and the validation layer.
#[rustfmt::skip]
pub const VULKAN_TOOLS: Bundle = Bundle(&[
    Package("vulkan-tools-1.4.341.0-h215f996_0", "94f9efbeb128edba1b8118614e94c99e7cd07a65b5dc2e4834fa7e384b9eae2d"),
    Package("vulkan-validation-layers-1.4.341.0-h95c1ebc_0", "cba0a22b89fb23c307bb5c742fe15934cfcc82f8bd10a35731e77185b716adf7"),
    Package("wayland-1.26.0-hc1c935e_2", "df65b987979e6d7f88e756494da5a230d4f2d08d17437d04eecd35559c3a04e4"),
    Package("libffi-3.7.0-h81df57d_1", "c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106"),
    LOADER, LIBXCB, LIBX11, LIBXAU, LIBXDMCP, LIBGCC, LIBSTDCXX,
]);

/// llama.cpp, with what `llama-simple` and ggml link to.
#[rustfmt::skip]
pub const LLAMA: Bundle = Bundle(&[
    LLAMA_CPP,
    Package("mkl-2026.1.0-hd2095e1_245", "a2699b4db5f93ae7211249f5b8df4981c22765c392cc6d34c18d76994fe3b327"),
    Package("llvm-openmp-23.1.3-h7148c6a_1", "250d9e8413c3e45a97626e03125fcce2c172b41bcb8e6226717c467d6e9327c9"),
    Package("_openmp_mutex-4.5-8_kmp_llvm", "b8de006376660eb12c7fc40803c97e1480bf4bc1253f0d59694b12f81b52fe14"),
    LOADER, LIBGCC, LIBSTDCXX,
]);

/// What downloads a model and converts it for llama.cpp.
#[rustfmt::skip]
pub const MODEL_CONVERTER: Wheels = Wheels(&[
    "gguf==0.19.0", "huggingface_hub==2.8.0", "safetensors==0.8.0", "numpy==2.4.6",
    "anyio==4.17.0", "certifi==2026.10.19.post1", "charset_normalizer==3.5.3", "click==8.5.1",
    "filelock==4.7.0", "fsspec==2026.9.0", "h11==0.16.0", "hf_xet==1.8.2", "httpcore2==2.18.4",
    "httpx2==2.18.4", "idna==3.22", "packaging==26.4", "pyyaml==6.0.5", "requests==2.34.2",
    "tqdm==4.70.2", "truststore==0.10.5", "typing_extensions==4.16.0", "urllib3==2.8.1",
]);

#[rustfmt::skip]
pub const PYTHON_CLIENTS: Wheels = Wheels(&[
    "wgpu==0.32.0", "cffi==2.1.1", "pycparser==3.12", "rendercanvas==3.1.2",
    "ncnn==1.0.20261020", "numpy==2.4.6",
]);

#[rustfmt::skip]
pub const LINTERS: Wheels = Wheels(&[
    "deno==2.9.9", "ruff==0.17.8", "clang-tidy==23.1.7", "mypy==2.5.0", "ast-serialize==0.13.1", "librt==0.17.0",
    "mypy-extensions==1.2.0", "pathspec==1.1.1", "typing-extensions==4.16.0",
]);
