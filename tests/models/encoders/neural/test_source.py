import subprocess
import sys

import pytest

from voxgate_models.encoders.neural.source import load_network


def test_identity_follows_the_file_and_not_its_name(tiny_model, tmp_path):
    first, second = tiny_model(seed=0), tiny_model(seed=1)
    (tmp_path / "campplus.onnx").write_bytes(first.read_bytes())
    identity = load_network(str(first)).identity
    assert identity == load_network(str(tmp_path / "campplus.onnx")).identity
    assert identity not in ("campplus", load_network(str(second)).identity)


@pytest.mark.parametrize("name", ["absent.onnx", "."])
def test_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(ValueError, match=f"Cannot read the neural model {tmp_path}"):
        load_network(str(tmp_path / name))


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n"])
def test_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(ValueError, match="not a usable speaker model"):
        load_network(str(tmp_path / "model.onnx"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"framework": None}, "framework"),
        ({"framework": "nemo"}, "nemo"),
        ({"sample_rate": "8000"}, "8000"),
        ({"feature_normalize_type": "per_feature"}, "per_feature"),
        ({"shape": ("N", "T", 40)}, "dimensions"),
        ({"shape": ("N", 400, 80)}, "dimensions"),
    ],
)
def test_model_of_another_kind_is_refused_with_the_cause(tiny_model, changes, cause):
    with pytest.raises(ValueError, match=f"not a usable speaker model.*{cause}"):
        load_network(str(tiny_model(**changes)))


def test_without_the_extra_imports_work_and_loading_says_what_to_install():
    script = (
        "import sys; sys.modules.update(onnx=None, onnxruntime=None, huggingface_hub=None)\n"
        "from voxgate_models.encoders.neural.source import load_network\n"
        "load_network('model.onnx')"
    )
    last_line = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert last_line.startswith("ValueError")
    assert ".[neural]" in last_line
