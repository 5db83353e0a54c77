"""The page "Find my wheel", and what the static picker shares with it."""

import os

import pytest
from playwright.sync_api import expect
from support.browser import MARKUP, choose
from support.programs import ROOT, TORCH, make_environment, run, wheelyard_json

pytestmark = pytest.mark.usefixtures("published", "torchvision")


def which(farm, project, *stack, **options):
    return wheelyard_json("which", project, *stack, "--server", farm.url, status=None, **options)


def test_the_keyboard_alone_gets_and_copies_the_install_line(page, farm):
    page.context.grant_permissions(["clipboard-read"])
    page.goto(f"{farm.url}/find")
    expect(page.locator("#answer")).to_contain_text("Choose the package, your torch")
    for part, keys in {"project": "spec", "torch": TORCH, "python": "3.12", "gpu": "H100"}.items():
        while page.evaluate("document.activeElement.name") != part:
            page.keyboard.press("Tab")
        page.keyboard.type(keys)
    expect(page.locator("#answer h2 .badge")).to_have_text("tested")
    while page.evaluate("document.activeElement.ariaLabel") != "Copy the line for pip":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    match = which(farm, "specimen", "--torch", TORCH, "--python", "3.12", "--gpu", "H100")["match"]
    assert page.evaluate("navigator.clipboard.readText()") == match["install"]
    page.reload()
    expect(page.locator("#stack [name=gpu]")).to_have_value("H100")
    expect(page.locator("#answer code").first).to_have_text(match["install"])


def test_a_miss_gives_the_smallest_change(page, farm):
    page.goto(f"{farm.url}/find")
    choose(page, project="torchvision", torch=TORCH, python="3.11")
    miss = which(farm, "torchvision", "--torch", TORCH, "--python", "3.11")
    expect(page.locator("#answer .advice strong")).to_have_text(miss["nearest"]["advice"])
    expect(page.locator("#answer .command code")).to_have_text(miss["matrix_row"])
    choose(page, driver="new")
    expect(page.locator("#answer")).to_have_text("A driver is a number such as 570.26.")


@pytest.fixture(params=["coordinator", "picker on a disk"])
def finder(request, farm, site):
    live = request.param == "coordinator"
    return (f"{farm.url}/find" if live else (site / "index.html").as_uri()) + "?project=specimen"


def test_the_probe_leads_to_a_line_that_installs(page, finder, tmp_path):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")
    env = {**os.environ, "VIRTUAL_ENV": str(tmp_path / "env")}
    env["PATH"] = f"{python.parent}{os.pathsep}{env['PATH']}"
    page.goto(finder)
    page.locator("#paste").fill(run("sh", "-c", page.inner_text("#probe"), env=env).stdout)

    understood = f"torch {TORCH} · CUDA 13.0 · Python 3.12 · Linux"
    expect(page.locator("#understood")).to_contain_text(understood)
    expect(page.locator("#stack [name=glibc]")).not_to_have_value("")
    expect(page.locator("#answer h2")).to_contain_text("tested")
    expect(page.locator("#diagnosis")).to_be_hidden()
    run("sh", "-c", page.locator("#answer .command code").nth(1).inner_text(), env=env)
    run(python, "-c", "import torch, specimen._C")


def test_the_probe_of_a_windows_machine_with_a_gpu_is_read(page, finder):
    page.goto(finder)
    page.locator("#paste").fill(
        "PyTorch version: 2.9.1+cu128\nCUDA used to build PyTorch: 12.8\n"
        "Python version: 3.13.9 experimental free-threading build (tags/v3.13.9:8183fa5, "
        "Oct 14 2025, 14:09:13) [MSC v.1944 64 bit (AMD64)]\n"
        "Python platform: Windows-11-10.0.26100-SP0 AMD64\nLibc version: -\n"
        "name, compute_cap, driver_version\nNVIDIA GeForce RTX 4090, 8.9, 576.02\n"
    )
    stack = {"torch": "2.9.1", "cuda": "12.8", "python": "3.13t", "os": "windows", "gpu": "8.9"}
    for part, value in {**stack, "driver": "576.02", "glibc": ""}.items():
        expect(page.locator(f"#stack [name={part}]")).to_have_value(value)


def test_a_paste_made_before_the_menus_arrive_is_read(page, farm):
    held = []
    page.route("**/choices", lambda route: held.append(route))
    page.goto(f"{farm.url}/find?project=specimen")
    page.locator("#paste").fill("PyTorch version: 2.9.1+cu128")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#stack [name=torch]")).to_have_value("2.9.1")


def test_a_pasted_error_is_explained_and_names_its_package(page, farm):
    page.goto(f"{farm.url}/find")
    page.locator("#paste").fill(
        f"torch {TORCH}+cu130\nImportError: /env/lib/python3.12/site-packages/torchvision/_C.so: "
        f"undefined symbol: _ZN3c104cuda9SetDeviceEi {MARKUP}"
    )
    expect(page.locator("#diagnosis")).to_contain_text("torch-version-mismatch")
    expect(page.locator("#diagnosis")).to_contain_text("c10::cuda::SetDevice(int)")
    expect(page.locator("#answer .file").first).to_contain_text("torchvision-0.28.0")
    assert page.locator("main img").count() == 0


def test_collect_env_fills_the_form_and_a_change_keeps_the_rest(page, farm):
    reports = sorted(ROOT.glob("tests/compat/doctor/cases/*/input.txt"))
    text = next(t for path in reports if "GPU 0: " in (t := path.read_text()) and "Is debug" in t)
    stack = which(farm, "specimen", "--from", "-", input=text)["stack"]
    page.goto(f"{farm.url}/find?project=specimen")
    page.locator("#paste").fill(text)
    expect(page.locator("#stack [name=torch]")).to_have_value(stack["torch"])
    expect(page.locator("#stack [name=driver]")).to_have_value(stack["driver"])
    expect(page.locator("#answer h2")).to_contain_text("No wheel of specimen")

    choose(page, os="linux", torch=TORCH, cuda="13.0", python="3.12", driver=None, gpu="A100")
    choose(page, glibc="2.39")
    expect(page.locator("#answer h2")).to_contain_text("tested")

    noise = "compiling one more of the many files, which takes a while\n" * 5000
    page.locator("#paste").evaluate("(area, text) => area.value = text", noise + text)
    page.locator("#paste").dispatch_event("input")
    expect(page.locator("#understood")).to_contain_text("the start and the end")
    expect(page.locator("#stack [name=torch]")).to_have_value(stack["torch"])

    page.locator("#paste").fill("help")
    expect(page.locator("#understood")).not_to_contain_text("Understood")
