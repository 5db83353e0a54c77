"""Each fault of the audit gate, in a wheel that is sound but for that fault."""

import pytest
from support.binaries import elf_library, fatbin_of, pe_library
from support.gate import audit, stamp
from support.wheels import download, make_wheel, wheel_members, write_zip

TAG = "cp312-cp312-linux_x86_64"
CHECK_FAIL = "_ZN3c106detail14torchCheckFailEPKcS2_j"
NEEDS = {
    "libc10.so": [CHECK_FAIL + "S2_"],
    "libcudart.so.13@libcudart.so.13": ["cudaMalloc"],
    "libc.so.6@GLIBC_2.14": ["memcpy"],
}
KERNELS = fatbin_of("7.5", "8.0", "9.0", "10.0", "12.0", "9.0+PTX")


def module(more_needs=None, fatbin=KERNELS, **options):
    return {"demo/_C.so": elf_library(NEEDS | (more_needs or {}), fatbin=fatbin, **options)}


@pytest.fixture
def judged(tmp_path):
    return lambda files, **terms: audit(make_wheel(tmp_path, files, tag=TAG), **terms)


def assert_fault(result, *words):
    assert any(all(word in fault for word in words) for fault in result["faults"]), result


def test_sound_wheel_passes(judged):
    result = judged(module(), gpu_archs=["8.0", "9.0+PTX"], glibc="2.28")
    assert result == {"faults": [], "warnings": []}


def test_real_wheel_passes_once_stamped(tmp_path):
    stamped = stamp(download("torchvision==0.28.0"), tmp_path, python="3.10")
    terms = {"python": "3.10", "gpu_archs": ["8.0", "9.0"], "glibc": "2.28"}
    assert audit(stamped, **terms) == {"faults": [], "warnings": []}
    assert_fault(audit(stamped, **terms, torch="2.10.0", cuda="12.8"), "from CUDA 13")


def test_unresolved_import(judged):
    result = judged(module({"libtorch_cpu.so": ["_ZN2at7no_suchEv"]}))
    assert_fault(result, "demo/_C.so", "undefined symbol", "at::no_such()")


def test_own_function_that_was_never_compiled(judged):
    result = judged(module({"libtorch_cpu.so": ["_Z11forgot_filev"]}))
    assert_fault(result, "undefined symbol", "forgot_file()")


def test_weak_import_is_no_fault(judged):
    assert judged(module(weak=["_ZN2at7no_suchEv"]))["faults"] == []


def test_library_that_nothing_provides(judged):
    assert_fault(judged(module({"libextra.so.2": ["f"]})), "demo/_C.so needs libextra.so.2")


def test_library_that_a_dependency_might_bring_is_still_a_fault(tmp_path):
    files = module({"libextra.so.2": ["f"]})
    wheel = make_wheel(tmp_path, files, tag=TAG, requires=["other-libs"])
    assert_fault(audit(wheel), "demo/_C.so needs libextra.so.2")


def test_variant_is_not_optional(judged):
    files = {"demo/_C6.so": elf_library(NEEDS, fatbin=KERNELS)}
    files["demo/_C5.so"] = elf_library(NEEDS | {"libtorch_cpu.so": ["_Z11forgot_filev"]})
    assert_fault(judged(files), "demo/_C5.so", "forgot_file()")


def test_no_binary_is_optional_unless_the_matrix_says_so(judged):
    files = module() | {"demo/plugin.so": elf_library({"libavcodec.so.60": ["f"]})}
    assert_fault(judged(files), "demo/plugin.so needs libavcodec.so.60")
    assert judged(files, skip_load=["*/plugin.so"])["faults"] == []


def test_no_gpu_code(judged):
    assert_fault(judged(module(fatbin=b"")), "no GPU code")
    assert judged(module(fatbin=b""), jit=True)["faults"] == []


def test_bundled_nvidia_library_is_not_the_wheels_gpu_code(judged):
    bundled = {"demo.libs/libcurand-0a1b.so.10": elf_library(fatbin=KERNELS)}
    assert_fault(judged(module(fatbin=b"") | bundled), "no GPU code")


@pytest.mark.parametrize("name", ["cudnn_ops.cpython-312-x86_64-linux-gnu.so", "libnccl_x.abi3.so"])
def test_module_named_like_an_nvidia_library(name, judged):
    assert judged({name: elf_library(NEEDS, fatbin=KERNELS)})["faults"] == []


@pytest.mark.parametrize("arch", ["12.1", "8.0+PTX", "9.0a"])
def test_architecture_left_out(arch, judged):
    assert_fault(judged(module(), gpu_archs=["8.0", arch]), f"asks for {arch},", "8.0 9.0 10.0")


def test_with_no_list_the_wheel_must_run_wherever_its_torch_does(judged):
    few = module(fatbin=fatbin_of("7.5", "8.0", "8.9"))
    assert_fault(judged(few), "9.0 10.0", "only 7.5 8.0 8.9", "list them in build.gpu_archs")
    assert judged(few, gpu_archs=["7.5", "8.0"])["faults"] == []
    assert judged(few, imported=True)["faults"] == []
    by_ptx = judged(module(fatbin=fatbin_of("7.5", "8.0", "8.0+PTX")))
    assert by_ptx["faults"] == [] and "only through PTX" in by_ptx["warnings"][0]


def test_only_what_the_package_ruled_out_may_be_missing(judged):
    newer = module(fatbin=fatbin_of("8.0", "9.0"))
    cell = ["7.5", "8.0", "9.0"]
    assert_fault(judged(newer, gpu_archs=cell), "asks for 7.5,", "may ignore")
    passed = judged(newer, gpu_archs=cell, left_out_archs=["7.5"])
    assert passed["faults"] == [] and "no code for 7.5" in passed["warnings"][0]

    # What the matrix lists may be missing only for being older, and not all of it.
    for cell in (["7.5"], ["9.0", "12.0"]):
        result = judged(newer, gpu_archs=cell, left_out_archs=["7.5", "12.0"])
        assert_fault(result, "the package is written for those")

    assert_fault(judged(newer, left_out_archs=["7.5"]), "runs on 10.0 12.0")
    by_default = judged(newer, left_out_archs=["7.5", "10.0", "12.0+PTX"])
    assert by_default["faults"] == [] and "7.5 10.0 12.0" in by_default["warnings"][0]


def test_runtime_of_another_major(judged):
    """Even one that the wheel brings along, so that it would load."""
    files = module({"libcudart-1a2b.so.12": ["f"]}, rpath="$ORIGIN")
    files["demo/libcudart-1a2b.so.12"] = elf_library(exports=["f"])
    assert_fault(judged(files), "libcudart-1a2b.so.12 from CUDA 12", "built for CUDA 13.0")


def test_wrong_string_abi(judged):
    result = judged(module({"libc10.so": [CHECK_FAIL + "RKSs"]}))
    assert_fault(result, "built with _GLIBCXX_USE_CXX11_ABI=0", "_GLIBCXX_USE_CXX11_ABI=1")


@pytest.mark.parametrize(
    ("library", "proof"),
    [
        ("libm.so.6@GLIBC_2.35", "glibc 2.35"),
        ("libstdc++.so.6@GLIBCXX_3.4.30", "GLIBCXX_3.4.30"),
        ("libgcc_s.so.1@GCC_12.0.0", "GCC_12.0.0"),
    ],
)
def test_floor(library, proof, judged):
    files = module({library: ["f"]})
    assert_fault(judged(files, glibc="2.28"), proof, "2.28")
    assert judged(files, glibc="2.35") == {"faults": [], "warnings": []}
    unset = judged(files)
    assert unset["faults"] == [] and "glibc 2.35" in unset["warnings"][0]


def test_rpath_into_the_build_machine(judged):
    result = judged(module({"libextra.so.2": ["f"]}, rpath="/home/builder/lib"))
    assert_fault(result, "libextra.so.2", "RPATH /home/builder/lib")
    assert judged(module(rpath="/home/builder/lib")) == {"faults": [], "warnings": []}


def test_rpath_that_stands_in_for_origin(judged):
    """The package may load the library by hand first, so the smoke test has the last word."""
    helper = {"demo/lib/libhelper.so": elf_library(exports=["f"], soname="libhelper.so")}
    result = judged(module({"libhelper.so": ["f"]}, rpath="/tmp/build/demo/lib") | helper)
    assert result["faults"] == [] and "RPATH /tmp/build/demo/lib" in result["warnings"][0]
    result = judged(module({"libhelper.so": ["f"]}, rpath="/tmp/build:$ORIGIN/lib") | helper)
    assert result == {"faults": [], "warnings": []}


@pytest.mark.parametrize(
    ("member", "old", "new", "proof"),
    [
        ("demo/_C.so", b"memcpy", b"memset", "RECORD has the wrong sha256 or size for demo/_C.so"),
        ("METADATA", b"Version: 1.0", b"Version: 1.1", "says version 1.0, but METADATA says 1.1"),
        ("METADATA", b"Name: demo", b"Name: other", "says demo, but METADATA says other"),
        ("METADATA", b"numpy", b"numpy >>> 1", "malformed requirement"),
        ("WHEEL", b"Tag", b"Tug", "WHEEL has no Tag"),
    ],
)
def test_bad_record_or_metadata(member, old, new, proof, tmp_path):
    members = wheel_members(module(), tag=TAG, requires=["numpy"])
    (name,) = (name for name in members if name.endswith(member))
    members[name] = members[name].replace(old, new)
    assert_fault(audit(write_zip(tmp_path / f"demo-1.0-{TAG}.whl", members.items())), proof)


def test_windows_imports_match_per_dll(tmp_path):
    def faults(dll):
        files = {"demo/_C.pyd": pe_library({dll: ["aoti_torch_get_dim"]})}
        wheel = make_wheel(tmp_path, files, tag="cp312-cp312-win_amd64")
        return audit(wheel, os="windows", cuda="cpu")

    assert faults("torch_cpu.dll")["faults"] == []
    assert_fault(faults("c10.dll"), "c10.dll lacks", "aoti_torch_get_dim")
