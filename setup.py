"""For pip. colcon builds with CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

here = Path(__file__).parent
manifest = ElementTree.parse(here / "package.xml")
name = "transparent_perception"
# `training` and `msg` are packaged from where they are, not through their symlinks.
elsewhere = {f"{name}.training": "training", f"{name}.definitions": "msg"}
core = find_packages(include=[name, f"{name}.*"], exclude=[f"{name}.training*"])
training = [f"{name}.training.{package}" for package in find_packages("training")]
train = [
    "torch>=2.14",
    "lightning>=2.6",
    "onnxscript>=0.5",
    "pydantic>=2",
    "tensorboard",
    "transformers>=5.17",
]
cuda_13 = ["tensorrt-cu13", "cuda-bindings>=13,<14"]

setup(
    name=name,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    long_description=(here / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=[
        *core,
        *elsewhere,
        *training,
        f"{name}.training.recipes",
        f"{name}.training.data.manifests",
        f"{name}.offline.demo",
    ],
    package_dir=elsewhere,
    package_data={
        "": ["*.onnx", "*.npz", "*.json", "*.yaml", "*.msg", "*.html", "*.jpg", "*.db3", "py.typed"]
    },
    install_requires=[
        "av>=15",
        "filelock",
        "huggingface_hub",
        "jinja2",
        "lz4",
        "mcap",
        "numpy>=1.21",
        "onnx>=1.16",
        "opencv-python-headless>=4.5",
        "openvino>=2024.6",
        "pillow>=9",
        "protobuf>=4.21",
        "pillow-heif",
        "pycocotools>=2.0.8",
        "pyyaml",
        "rosbags>=0.11",
        "safetensors",
        "scipy>=1.8",
        "threadpoolctl>=3",
        "tqdm",
        "zstandard",
    ],
    extras_require={
        "tensorrt": cuda_13,
        "tensorrt-cu13": cuda_13,
        "tensorrt-cu12": ["tensorrt-cu12>=10.3", "cuda-bindings<13"],
        "train": train,
        "render": ["mitsuba>=3.10"],
        "test": [
            *train,
            "mitsuba>=3.10",
            "pytest",
            "hypothesis",
            "scikit-learn",
            "onnxruntime",
            "playwright",
            "cuda-bindings",
            "tensorrt-rtx>=1.7; platform_machine == 'x86_64'",
        ],
    },
    entry_points={"console_scripts": [f"transparent-perception = {name}.cli:main"]},
)
