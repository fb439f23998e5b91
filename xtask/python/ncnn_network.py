"""Runs a small network with ncnn on Vulkan and on the CPU, and compares every layer's output."""

import sys
import tempfile
from pathlib import Path

import ncnn
import numpy as np
from numpy.typing import NDArray

NETWORK = """7767517
6 6
Input data 0 1 data 0=20 1=20 2=3
Convolution first 1 1 data first 0=16 1=3 4=1 5=1 6=432 9=1
Pooling pooled 1 1 first pooled 0=0 1=2 2=2
Convolution second 1 1 pooled second 0=16 1=3 4=1 5=1 6=2304 9=1
InnerProduct dense 1 1 second dense 0=10 1=1 2=16000
Softmax classes 1 1 dense classes
"""
OUTPUTS = ["first", "pooled", "second", "dense", "classes"]
# For each layer that has them: the number of weights, and of biases.
WEIGHTS = [(432, 16), (2304, 16), (16000, 10)]
# The largest error, as a share of the layer's largest output, with and without 16-bit floats.
TOLERANCE = {True: 2e-2, False: 1e-4}

Tensor = NDArray[np.float32]


def write_model(folder: Path, random: np.random.Generator) -> None:
    (folder / "net.param").write_text(NETWORK)
    with (folder / "net.bin").open("wb") as file:
        for weights, biases in WEIGHTS:
            # A tag of zero says that 32-bit floats follow.
            values = [np.zeros(1), random.normal(0, (biases / weights) ** 0.5, weights + biases)]
            file.write(np.concatenate(values).astype(np.float32).tobytes())


def infer(folder: Path, image: Tensor, *, vulkan: bool, halves: bool) -> list[Tensor]:
    with ncnn.Net() as net:
        net.opt.use_vulkan_compute = vulkan
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = halves
        if net.load_param(str(folder / "net.param")) or net.load_model(str(folder / "net.bin")):
            sys.exit("ncnn cannot load the network")
        if net.opt.use_vulkan_compute != vulkan:
            sys.exit("ncnn fell back on the CPU")
        outputs = []
        for name in OUTPUTS:
            with net.create_extractor() as extractor:
                extractor.input("data", ncnn.Mat(image).clone())
                status, output = extractor.extract(name)
                if status:
                    sys.exit(f"ncnn cannot compute {name}")
                outputs.append(np.array(output))
        return outputs


def main() -> None:
    if ncnn.get_gpu_count() != 1 or "sassafras" not in ncnn.get_gpu_info(0).device_name():
        sys.exit("ncnn does not see the sassafras device alone")
    random = np.random.default_rng(1)
    image = random.normal(0, 1, (3, 20, 20)).astype(np.float32)
    reports = []
    with tempfile.TemporaryDirectory() as name:
        write_model(Path(name), random)
        expected = infer(Path(name), image, vulkan=False, halves=False)
        for halves, tolerance in TOLERANCE.items():
            pairs = zip(infer(Path(name), image, vulkan=True, halves=halves), expected, strict=True)
            error = np.max([np.abs(ours - cpu).max() / np.abs(cpu).max() for ours, cpu in pairs])
            reports.append(f"{error:.1e} with {'f16' if halves else 'f32'}")
            if not error <= tolerance:
                sys.exit(f"the outputs differ from the CPU's by {reports[-1]}")
    print(f"{len(OUTPUTS)} layers are within {' and '.join(reports)} of the CPU's")


if __name__ == "__main__":
    main()
