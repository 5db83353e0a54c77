"""Names narrow the search, and binaries decide."""

import pytest
import yaml
from support.binaries import fatbin_of, pe_library
from support.mirror import dao_names, wheel_named
from support.programs import ROOT, TORCH, wheelyard
from support.public_wheels import LINUX, OLD_ABI, STABLE, STACK, UNTIL_2_12, wheel, which

DAO, MJUN = "Dao-AILab/flash-attention", "mjun0812/flash-attention-prebuild-wheels"
ASTRAL = "wheels.astral.sh/simple/cu130/flash-attn/", "wheels.astral.sh/artifacts"


def dao(version="2.8.3", torch="2.13", cuda="cu13", abi="TRUE", tags=LINUX):
    return f"flash_attn-{version}+{cuda}torch{torch}cxx11abi{abi}-{tags}"


def reasons(answer):
    return {entry["wheel"]: " ".join(entry["reasons"]) for entry in answer["rejected"]}


def test_one_wheel_of_a_whole_release_is_downloaded_once(mirror):
    names = dao_names("flash_attn", "2.8.3", ["2.11", "2.12", "2.13", "2.14"], ["cu12", "cu13"])
    mirror.release(DAO, "v2.8.3", names | wheel(dao(), label_inside=False))
    match = which("flash-attn")["match"]
    assert (match["wheel"], match["verdict"], mirror.downloads()) == (dao(), "links", [dao()])
    assert (match["wheels"][0]["publisher"], match["wheels"][0]["third_party"]) == (
        "Dao-AILab",
        False,
    )
    assert not any("astral" in request["path"] for request in mirror.requests)

    mirror.requests.clear()
    assert which("Flash_Attention")["match"] == match
    assert mirror.requests == []


def test_wheels_whose_names_lie_are_passed_over_with_the_reason(mirror):
    mirror.release(DAO, "v2.8.0", wheel(dao("2.8.0")))
    mirror.release(DAO, "v2.8.1", wheel(dao("2.8.1"), archs=("9.0",)))
    mirror.release(DAO, "v2.8.2", wheel(dao("2.8.2"), OLD_ABI))
    mirror.release(DAO, "v2.8.3", wheel(dao("2.8.3"), UNTIL_2_12))
    mirror.release(DAO, "v2.8.4", {dao("2.8.4"): wheel(dao("2.7.0"))[dao("2.7.0")]})
    answer = which("flash-attn")
    assert answer["match"]["wheel"] == dao("2.8.0")
    why = reasons(answer)
    assert "no GPU code for compute capability 8.0" in why[dao("2.8.1")]
    assert "ABI" in why[dao("2.8.2")]
    assert "materialize_cow_storage" in why[dao("2.8.3")]
    assert "inside, it is flash-attn 2.7.0" in why[dao("2.8.4")]


@pytest.mark.parametrize(
    ("name", "symbol"),
    [(dao(abi="FALSE"), None), (dao(torch="2.10"), STABLE), (dao(cuda="cu12"), None)],
    ids=["abi", "torch", "cuda"],
)
def test_a_wheel_that_fits_against_its_name_is_found(mirror, name, symbol):
    mirror.release(DAO, "v2.8.3", wheel(name, *filter(None, [symbol])))
    assert which("flash-attn")["match"]["wheel"] == name


def test_the_projects_own_wheel_comes_before_a_newer_one_of_a_third_party(mirror):
    newer = f"flash_attn-2.9.0+cu.13.0.torch.2.13-{LINUX}"
    mirror.json_page(*ASTRAL, wheel(newer))
    mirror.release(DAO, "v2.8.3", wheel(dao()))
    assert which("flash-attn")["match"]["wheel"] == dao()

    (third,) = which("flash-attn>2.8.3")["match"]["wheels"]
    assert (third["wheel"], third["publisher"], third["third_party"]) == (newer, "Astral", True)
    assert "built by Astral, a third party" in wheelyard("which", "flash-attn>2.8.3", *STACK).stdout


def test_a_pre_release_waits_to_be_asked_for(mirror):
    mirror.release(DAO, "v2.8.3", wheel(dao()) | wheel(dao("3.0.0b1")))
    assert which("flash-attn")["match"]["wheel"] == dao()
    assert which("flash-attn", "--pre")["match"]["wheel"] == dao("3.0.0b1")


# A project, its place for torch 2.13.0+cu130, the name that fits, and one that does not.
SPELLINGS = [
    (
        "causal-conv1d",
        "Dao-AILab/causal-conv1d",
        "cu13torch2.13cxx11abiTRUE",
        "cu11torch2.13cxx11abiTRUE",
    ),
    ("exllamav3", "turboderp-org/exllamav3", "cu130.torch2.13.0", "cu130.torch2.1.0"),
    ("nunchaku", "nunchaku-ai/nunchaku", "cu13.0torch2.13", "cu12.8torch2.13"),
    ("flash-attn", MJUN, "cu130torch2.13", "cu130torch2.14"),
    ("vllm", "vllm-project/vllm", "cu130", "cpu"),
    ("pyg-lib", "data.pyg.org/whl/torch-2.13.0+cu130.html", "pt213cu130", "pt21cu130"),
    ("natten", "whl.natten.org/", "torch2130cu130", "torch210cu130"),
    ("gsplat", "docs.gsplat.studio/whl/gsplat/", "pt213cu130", "pt24cu124"),
    ("torchao", "download.pytorch.org/whl/cu130/torchao/", "cu130", "rocm7.1"),
    ("flashinfer-jit-cache", "flashinfer.ai/whl/cu130/flashinfer-jit-cache/", "cu130", "cu129"),
    (
        "mamba-ssm",
        "wheels.astral.sh/simple/cu130/mamba-ssm/",
        "cu.13.0.torch.2.13",
        "cu.13.0.torch.2.12",
    ),
    (
        "nvdiffrast",
        "comfy-forge.github.io/cuda-wheels/nvdiffrast/",
        "cu130torch2.13",
        "cu124torch24",
    ),
    (
        "pytorch3d",
        "miropsota.github.io/torch_packages_builder/pytorch3d/",
        "864913fpt2.13.0cu130",
        "pt2.9.0cu130",
    ),
    (
        "flash-attn-3",
        "windreamer.github.io/flash-attention3-wheels/cu130_torch2130/",
        "20260318.cu130torch2130cxx11abitrue.8afc61",
        "20260318.cu130torch291cxx11abitrue.8afc61",
    ),
    ("mmcv", "download.openmmlab.com/mmcv/dist/cu130/torch2.13.0/index.html", "", None),
    ("kaolin", "nvidia-kaolin.s3.us-east-2.amazonaws.com/torch-2.13.0_cu130.html", "", None),
]


@pytest.mark.parametrize(("project", "place", "fits", "other"), SPELLINGS, ids=lambda text: text)
def test_each_sources_place_and_spelling(mirror, project, place, fits, other):
    stem, host = project.replace("-", "_"), place.partition("/")[0]
    name = f"{stem}-1.0{'+' if fits else ''}{fits}-{LINUX}"
    wheels = wheel(name) | ({f"{stem}-2.0+{other}-{LINUX}": None} if other else {})
    if "." in host:
        mirror.html_page(place, f"{host}/whl/files", wheels)
    else:
        mirror.release(place, "v1.0", wheels)
    assert which(project)["match"]["wheel"] == name
    assert mirror.downloads() == [name]


def test_a_name_for_this_torch_and_higher(mirror):
    def sage(label):
        return f"sageattention-2.2.0+{label}-cp310-abi3-win_amd64.whl"

    best = sage("cu130torch2.10.0andhigher.post6")
    others = [
        "cu130torch2.9.0andhigher.post4",
        "cu128torch2.10.0andhigher.post6",
        "cu130torch2.14.0andhigher.post7",
    ]
    wheels = dict.fromkeys(map(sage, others)) | wheel(best, STABLE)
    mirror.release("woct0rdho/SageAttention", "v2.2.0-windows.post6", wheels)
    match = which("sageattention", "--os", "windows", "--cuda", "13.0", status=None)["match"]
    assert mirror.downloads() == [best]
    assert match["requirements"][1:] == ["triton-windows<3.8", f"torch=={TORCH}"]


def test_metadata_spares_downloading_versions_for_another_torch(mirror):
    names = {n: f"demo-0.{n}-cp312-cp312-manylinux_2_28_x86_64.whl" for n in range(12, 22)}
    wheels = {}
    for minor, name in names.items():
        wheels |= wheel(name, requires=[f"torch==2.{minor}.0"])
    mirror.json_page("pypi.org/simple/demo/", "files.example.org/packages", wheels)
    assert which("demo")["match"]["wheel"] == names[13]
    assert mirror.downloads() == [names[13]]


def test_a_requirement_that_is_an_extension_too_comes_as_a_wheel(mirror):
    label = f"cu13torch2.13cxx11abiTRUE-{LINUX}"
    requires = ["torch", "einops", "causal-conv1d>=1.2; extra == 'causal-conv1d'"]
    mirror.release(
        "state-spaces/mamba", "v2.3.1", wheel(f"mamba_ssm-2.3.1+{label}", requires=requires)
    )
    mirror.release("Dao-AILab/causal-conv1d", "v1.6.1.post4", wheel(f"causal_conv1d-1.6.1+{label}"))
    assert len(which("mamba-ssm")["match"]["wheels"]) == 1
    match = which("mamba-ssm[causal-conv1d]")["match"]
    assert [entry["publisher"] for entry in match["wheels"]] == ["state-spaces", "Dao-AILab"]
    assert match["requirements"][0].startswith("mamba-ssm[causal-conv1d] @ ")


# When nothing fits.


def test_a_gpu_that_the_project_does_not_support(mirror):
    mirror.release(DAO, "v2.8.3", wheel(dao()))
    said = wheelyard("which", "flash-attn", *STACK[:4], "--gpu", "Tesla T4", status=1).stdout
    assert "flash-attn 2 does not support this GPU" in said and "Tesla T4 has 7.5" in said
    assert "--build" not in said and "smallest change" not in said
    assert mirror.requests == []
    older = which("flash-attn<2", stack=[*STACK[:4], "--gpu", "T4"], status=1)
    assert older["unsupported"] is None and older["build"].endswith('"flash-attn<2" --build')


@pytest.mark.parametrize(
    ("name", "symbol", "change"),
    [
        (dao(torch="2.12"), UNTIL_2_12, ("torch", "2.12.1")),
        (dao(torch="2.14"), None, ("torch", "2.14.1")),
        (dao(tags="cp311-cp311-linux_x86_64.whl"), None, ("python", "3.11")),
    ],
)
def test_the_smallest_change_is_proven_by_one_download(mirror, name, symbol, change):
    far = dao_names("flash_attn", "2.8.3", ["2.7", "2.8"], pythons=[10])
    mirror.release(DAO, "v2.8.3", far | wheel(name, *filter(None, [symbol]), label_inside=False))
    answer = which("flash-attn", status=1)
    assert [(c["part"], c["to"]) for c in answer["nearest"]["changes"]] == [change]
    assert (mirror.downloads(), answer["build"]) == ([name], "wheelyard install flash-attn --build")


def test_the_smallest_change_from_a_source_with_a_page_for_each_torch(mirror):
    name = f"torch_sparse-0.6.18+pt211cu130-{LINUX}"
    mirror.html_page("data.pyg.org/whl/torch-2.11.0+cu130.html", "data.pyg.org/whl", wheel(name))
    assert which("torch-sparse", status=1)["nearest"]["advice"] == "use torch 2.11.0"


def test_pypis_windows_torch_has_no_cuda(mirror):
    name = "sageattention-2.2.0+cu130torch2.10.0andhigher.post6-cp310-abi3-win_amd64.whl"
    needs = {"torch_cuda.dll": ["aoti_torch_get_current_cuda_stream"]}
    module = pe_library(needs, exports=["PyInit__C"], fatbin=fatbin_of("8.0"))
    wheels = {name: wheel_named(name, {"sageattention/_C.pyd": module})}
    mirror.release("woct0rdho/SageAttention", "v2.2.0-windows.post6", wheels)
    answer = which("sageattention", "--os", "windows", status=1)
    assert answer["nearest"]["advice"] == "use the build of torch for CUDA 13.0"
    assert answer["build"] is None


def test_no_change_is_promised_that_would_leave_the_gpu_without_code(mirror):
    mirror.release(DAO, "v2.8.3", wheel(dao(torch="2.12"), archs=("9.0",)))
    answer = which("flash-attn", status=1)
    assert answer["nearest"] is None and answer["build"]


def test_an_old_driver_ends_the_search_at_once(mirror):
    for version in ("2.8.1", "2.8.2", "2.8.3"):
        mirror.release(DAO, f"v{version}", wheel(dao(version)))
    answer = which("flash-attn", "--gpu", "RTX 4090", "--driver", "550.54.14", status=1)
    assert answer["nearest"]["advice"].startswith("update the NVIDIA driver to 580")
    assert (len(mirror.downloads()), answer["build"]) == (1, None)


def test_a_source_full_of_wrong_wheels_does_not_crowd_out_the_next(mirror):
    for patch in range(8):
        mirror.release(DAO, f"v2.8.{patch}", wheel(dao(f"2.8.{patch}"), archs=("9.0",)))
    mirror.release(MJUN, "v0.9.0", wheel(f"flash_attn-2.6.3+cu130torch2.13-{LINUX}"))
    assert which("flash-attn")["match"]["wheels"][0]["publisher"] == "mjun0812"
    assert len(mirror.downloads()) == 6


def test_a_misspelt_project(mirror):
    answer = which("flash-atn", status=1)
    assert 'did you mean "flash-attn"' in answer["notes"][0] and answer["build"] is None


def test_a_stack_without_torch_downloads_nothing(mirror):
    mirror.release(DAO, "v2.8.3", dao_names("flash_attn", "2.8.3", ["2.9", "2.10"]))
    (note,) = which("flash-attn", stack=["--python", "3.12"], status=1)["notes"]
    assert "install torch first" in note and note.endswith("torch 2.10")
    assert mirror.downloads() == []


def test_the_table_has_a_place_for_each_of_many_projects():
    table = yaml.safe_load((ROOT / "data/sources.yaml").read_text())
    assert len({project["name"] for project in table["projects"]}) == len(table["projects"]) >= 25
    assert all(project.get("own") or project.get("others") for project in table["projects"])
