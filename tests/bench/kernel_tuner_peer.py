"""Kernel Tuner's brute force over kernels/examples/blur, as a process of its own.
usage: kernel_tuner_peer.py JOB.json RESULT.json"""

import json
import sys
from pathlib import Path

import kernel_tuner
import numpy as np


def blurred(image: np.ndarray) -> np.ndarray:
    padded, weights = np.pad(image, 2, mode="edge"), (1, 2, 3, 2, 1)
    rows = sum(w * padded[i : i + image.shape[0]] for i, w in enumerate(weights))
    return sum(w * rows[:, i : i + image.shape[1]] for i, w in enumerate(weights)) / np.float32(81)


def opencl_device(name: str) -> dict[str, int]:
    import pyopencl

    for platform, found in enumerate(pyopencl.get_platforms()):
        for device, each in enumerate(found.get_devices()):
            if each.name.strip() == name:
                return {"platform": platform, "device": device}
    raise SystemExit(f"pyopencl does not see {name}")


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    size = job["size"]
    image = np.random.default_rng(1).random((size, size), dtype=np.float32)
    is_opencl = job["api"] == "opencl"
    results, _ = kernel_tuner.tune_kernel(
        "blur",
        Path(job["source"]).read_text(),
        (size, size),
        [image, np.zeros_like(image), np.int32(size), np.int32(size)],
        job["space"],
        block_size_names=["GROUP_X", "GROUP_Y"],
        grid_div_x=["GROUP_X", "EACH_X"],
        grid_div_y=["GROUP_Y", "EACH_Y"],
        restrictions=job["where"],
        answer=[None, blurred(image), None, None],
        atol=1e-5,
        strategy="brute_force",
        **job["options"],
        lang="OpenCL" if is_opencl else "CUDA",
        quiet=True,
        **(opencl_device(job["device"]) if is_opencl else {}),
    )
    times = [
        [[int(each[name]) for name in job["space"]], float(each["time"])]
        for each in results
        if isinstance(each.get("time"), (float, np.floating))
    ]
    Path(sys.argv[2]).write_text(json.dumps({"version": kernel_tuner.__version__, "ms": times}))


if __name__ == "__main__":
    main()
