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
pub const SHADER_TOOLS: Bundle = Bundle(&[
    Package("glslang-16.6.0-h980caa0_0", "390b9e94b29b53366673e5460b433c9daa34788f5cdabf8b30bf40cf086c60dd"),
    SPIRV_TOOLS, LIBGCC, LIBSTDCXX,
]);

/// Lavapipe, the Vulkan loader, and every library that they link to but the C library.
#[rustfmt::skip]
pub const VULKAN: Bundle = Bundle(&[
    Package("mesa-lavapipe-26.2.3-h1d927ee_0", "b33364c47fb374dd6ddd8aa01ad811bd5b658a6427cefd2a14a5e11474390e18"),
    Package("libvulkan-loader-1.4.357.0-h0e34353_2", "a70c25b66321ee77f9892b205e3247263c400803f543dc8aca53d569a59c5a77"),
    Package("libllvm23-23.1.3-h474f4eb_0", "7ce347e2da1502442d4df406101cfaf429927b7a9410badadd3f147d3cbf2d00"),
    Package("icu-78.3-py310h44b86e0_2", "9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432"),
    Package("libdrm-2.4.129-h7cc23a3_0", "ea46b0ca0fa16af1f8b329b740e6cd8b4577c5378fa8717b28a885f70668633d"),
    Package("libexpat-2.8.5-hd2095e1_0", "6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0"),
    Package("libiconv-1.18-h0cb94f2_3", "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6"),
    Package("libxcb-1.17.0-hb83e432_2", "7b49e6fd2a584b7f072943e6adf4149677af5121246975278804782d37752837"),
    Package("libxml2-16-2.15.4-hf3af7cc_1", "d1906463070c21f3215cd5de93164f31c44d5bac6ae9b5d8f5adf42b1e304039"),
    Package("libzlib-1.3.2-h25fd6f3_3", "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736"),
    Package("xorg-libx11-1.8.13-he1eb515_1", "68053eebfa9f0d91666786c8fb5839d989aa9b869add92cb8815228bb2d7302c"),
    Package("xorg-libxau-1.0.12-h7cc23a3_2", "3ec065b94554dc48a4ca582a960a5484bc166b26e83ce0954653e08d17e8bd53"),
    Package("xorg-libxdmcp-1.1.5-h7cc23a3_2", "8a095df9bc1d2e50f2504ce8858a047ae29ea634aad6cc0b43298c63361da6d9"),
    Package("xorg-libxshmfence-1.3.3-hb9d3cd8_0", "c0830fe9fa78d609cd9021f797307e7e0715ef5122be3f784765dad1b4d8a193"),
    Package("zstd-1.5.7-hb78ec9c_7", "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60"),
    SPIRV_TOOLS, LIBGCC, LIBSTDCXX,
]);

#[rustfmt::skip]
pub const PYTHON_CLIENTS: Wheels = Wheels(&[
    "wgpu==0.32.0", "cffi==2.1.1", "pycparser==3.12", "rendercanvas==3.1.2",
    "ncnn==1.0.20261020", "numpy==2.4.6",
]);
