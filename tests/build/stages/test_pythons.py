"""An object serves another Python only if that Python cannot change it.

Two attempts stand side by side, with real compilers and ccache. A test writes each one's Python
header, and may give both a header of torch's.
"""

import itertools
import os
import secrets
import sys
from dataclasses import dataclass

import pytest
from support.launcher import Stage
from support.programs import CACHE, run

PYTHON_H = "struct _object { long count; }; typedef struct _object PyObject;\n"
NUMBERS = itertools.count()


class Pair:
    def __init__(self, folder, toolkit, **sharing):
        self.torch = folder / "site/torch/include"
        (self.torch / "pybind11").mkdir(parents=True)
        (self.torch.parent / "__init__.py").touch()
        env = {
            "PATH": "/usr/bin:/bin",
            "PYTHONPATH": str(folder / "site"),
            "CCACHE_DIR": str(folder / "ccache"),
        }
        sharing = {"pythons": True, "generation": secrets.randbits(48), **sharing}
        self.first, self.second = (
            Stage(folder / name, sys.executable, toolkit, env, sharing={**sharing, "cell": cell})
            for cell, name in enumerate(("first", "second"), 1)
        )

    def compile(self, stage, name, python, own, torch="", flags="", status=0):
        """Returns the journal's entry. `own` follows an include of torch's header."""
        stem = name.split(".")[0]
        (stage.root / f"python/{stem}_python.h").write_text(f"{PYTHON_H}{python}\n")
        core, _, bindings = torch.partition("PYTHON")
        (self.torch / f"{stem}_core.h").write_text(f"{core}\n")
        (self.torch / f"{stem}_bindings.h").write_text(f"#include <{stem}_python.h>\n{bindings}\n")
        includes = f"#include <{stem}_core.h>\n#include <{stem}_bindings.h>\n"
        (stage.source / name).write_text(f"{includes}{own}\n")
        compiler = "nvcc -arch=sm_80" if name.endswith(".cu") else "c++"
        folders = f"-I{self.torch} -I{stage.root}/python"
        line = f"{compiler} -std=c++17 -O2 {flags} {folders} -c {name} -o {stem}.o"
        stage.shell(f"{line} -MD -MF {stem}.d", status=status)
        return stage.compiles()[-1]

    def hit(self, first, second, own, suffix="cpp", **options):
        name = f"case{next(NUMBERS)}.{suffix}"
        assert self.compile(self.first, name, first, own, **options)["hit"] == "none"
        return self.compile(self.second, name, second, own, **options)["hit"]


@pytest.fixture(scope="module")
def toolkit():
    found = sorted(CACHE.glob("toolkits/cuda13.0-*/**/bin/nvcc"))
    if not found:
        pytest.skip("no build has fetched CUDA 13.0 yet")
    return found[0].parent.parent


@pytest.fixture(scope="module")
def pair(tmp_path_factory, toolkit):
    return Pair(tmp_path_factory.mktemp("pair"), toolkit)


@dataclass
class Change:
    """The Python's header has `before`, and then `after`. In `torch`, PYTHON marks its include."""

    before: str
    after: str
    own: str
    torch: str = ""
    suffix: str = "cpp"


def varied(header, own, torch="", suffix="cpp"):
    return Change(header.replace("@", "8"), header.replace("@", "16"), own, torch, suffix)


def returning(expression):
    return f"long f() {{ return {expression}; }}"


PICK = "inline int pick(long) { return 1; }"
TRAIT = "template <class T> struct trait { static const int value = 1; };"
KERNEL = "__global__ void k(int *x) { *x = step(x); }"
CHANGES = {
    "a layout": varied("struct Box { char a[@]; };", returning("sizeof(Box)")),
    "a layout behind an alias": varied(
        "struct in { char a[@]; }; typedef struct { in x; } Box, *BoxPtr;",
        returning("sizeof(*BoxPtr())"),
    ),
    "a layout behind a type of torch's": varied(
        "struct Head { char a[@]; };",
        returning("sizeof(Wrapper)"),
        "PYTHON struct Wrapper { Head head; };",
    ),
    "a layout that torch's template reads": varied(
        "struct Late { char a[@]; };",
        returning("size()"),
        "struct Late; template <class T = Late> long size() { return sizeof(T); }",
    ),
    "a constant": varied("const int limit = @;", returning("limit")),
    "the second of two constants": varied("constexpr int a = 1, b = @;", returning("b")),
    "an enumerator": varied("enum { FIRST = @, SECOND };", returning("SECOND")),
    "a variable template": varied("template <class T> constexpr int v = @;", returning("v<int>")),
    "a macro": varied("#define LIMIT @", returning("LIMIT")),
    "a macro in torch's code": varied(
        "#define LIMIT @", returning("limit()"), "PYTHON inline int limit() { return LIMIT; }"
    ),
    "#if on the version": varied(
        "#define PY_MINOR_VERSION @",
        "#if PY_MINOR_VERSION > 12\nint x = 1;\n#else\nint x = 2;\n#endif",
    ),
    "#if that only moves a line": varied(
        "#define PY_MINOR_VERSION @",
        "#if PY_MINOR_VERSION > 12\nint x = __builtin_LINE();\n"
        "#else\nint x = __builtin_LINE();\n#endif",
    ),
    "#if in torch's header": varied(
        "#define PY_MINOR_VERSION @",
        returning("limit"),
        "PYTHON #if PY_MINOR_VERSION > 12\nenum { limit };\n#else\nenum { a, limit };\n#endif",
    ),
    "__COUNTER__": Change("", "enum { unused = __COUNTER__ };", returning("__COUNTER__")),
    "an inline function": varied("static inline int get() { return @; }", returning("get()")),
    "a default argument": varied("int get(int a = @);", returning("get()")),
    "a member defined outside its class": varied(
        "inline S::S() : a{@} {}",
        returning("make()"),
        "struct S { S(); int a; }; inline int make() { return S().a; }",
    ),
    "a symbol's name": varied('int get() asm("get@");', returning("get()")),
    "an overload": Change("", "inline int pick(int) { return 2; }", PICK + returning("pick(1)")),
    "an overload that torch's template finds": Change(
        "",
        "inline int pick(Tag) { return 2; }",
        returning("call(Tag())"),
        "struct Tag {}; inline int pick(...) { return 1; }"
        "template <class T> int call(T t) { return pick(t); }",
    ),
    "an overload with an optional PyObject": varied(
        "inline int pick(Tag, PyObject * = nullptr) { return @; }",
        returning("call(Tag())"),
        "struct Tag {}; template <class T> int call(T t) { return pick(t); }",
    ),
    "a friend that defines a function of torch's": varied(
        "struct Friendly { friend int get(Tag) { return @; } };",
        returning("call()"),
        "struct Tag {}; inline int get(Tag); inline int call() { return get(Tag()); }",
    ),
    "a name in parentheses": varied(
        "typedef int T; inline T (most)(void) { return @; }", returning("most()")
    ),
    "an operator": Change(
        "",
        "inline int operator+(Color, Color) { return 7; }",
        returning("RED + RED"),
        "enum Color { RED };",
    ),
    "a literal's suffix": varied(
        'constexpr int operator""_k(unsigned long long) { return @; }', returning("1_k")
    ),
    "a specialisation": Change(
        "",
        "template <> struct trait<int> { static const int value = 2; };",
        returning("trait<int>::value"),
        TRAIT,
    ),
    "a partial specialisation that torch's template finds": Change(
        "",
        "template <class T> struct trait<T *> { static const int value = 2; };",
        returning("get<int *>()"),
        TRAIT + "template <class T> int get() { return trait<T>::value; }",
    ),
    "a deduction guide": varied(
        "Row(int) -> Row<@>;",
        returning("sizeof(Row(1))"),
        "template <int N> struct Row { Row(int); char a[N]; };",
    ),
    "a using directive": Change(
        "using namespace one;",
        "using namespace two;",
        returning("value"),
        "namespace one { const int value = 1; } namespace two { const int value = 2; }",
    ),
    "an alignment": varied("struct alignas(@) Box { char a; };", returning("alignof(Box)")),
    "a packing that is left on": Change(
        "", "#pragma pack(1)", "struct S { char a; long b; };" + returning("sizeof(S)")
    ),
    "a packing that a struct leaves on": Change(
        "struct Unused { int a; };",
        "struct Unused {\n#pragma pack(1)\nint a; };",
        "struct S { char a; long b; };" + returning("sizeof(S)"),
    ),
    "a visibility that is left on": Change("", "#pragma GCC visibility push(hidden)", "int x;"),
    "an initialiser that nothing uses": Change(
        "", "int go(); static int started = go();", "int x;"
    ),
    "a constructor that nothing uses": Change(
        "struct R { R(int); }; enum { N };", "struct R { R(int); }; enum { N }; R r(N);", "int x;"
    ),
    "a member that nothing uses": Change(
        "", "int go(); struct S { static inline int started = go(); };", "int x;"
    ),
    "a function that runs at loading": Change(
        "", "void go(); __attribute__((constructor)) inline void start() { go(); }", "int x;"
    ),
    "a definition that nothing uses": Change("", "int more() { return 1; }", "int x;"),
    "a system header's feature": Change(
        "",
        "#define _FORTIFY_SOURCE 2",
        '#include <stdio.h>\nint f(int n) { return printf("%d", n); }',
    ),
    "an inline device function": varied(
        "__device__ inline int step(int *) { return @; }", KERNEL, suffix="cu"
    ),
    "an unroll hint, for the GPU alone": varied(
        "__device__ inline int step(int *x) { int s = 0;\n"
        "#ifdef __CUDA_ARCH__\n#pragma unroll @\n#endif\n"
        "for (int i = 0; i < *x; i++) s += x[i]; return s; }",
        KERNEL,
        suffix="cu",
    ),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_of_python_that_changes_the_code_misses(pair, what):
    change = CHANGES[what]
    stem = f"case{next(NUMBERS)}"

    def compile_under(stage, header):
        entry = pair.compile(stage, f"{stem}.{change.suffix}", header, change.own, change.torch)
        return entry["hit"], (stage.source / f"{stem}.o").read_bytes()

    _, first = compile_under(pair.first, change.before)
    # So the miss below is the change's doing.
    assert compile_under(pair.second, f"{change.before}\nint Py_New(void);") == ("python", first)
    hit, second = compile_under(pair.second, change.after)
    assert hit == "none"
    assert second != first


def test_what_the_file_cannot_reach_may_differ(pair):
    header = """
        #define PY_MINOR_VERSION @
        typedef struct { PyObject head; char a[@]; } PyLongObject;
        typedef int (*getter)(PyObject *);
        static inline int Py_Is(PyObject *a) { return a->count == @; }
        namespace pybind11 { struct handle { char a[@]; }; inline int size() { return @; } }
        namespace py = pybind11;
    """
    torch = """
        struct _object; using PyObject = _object;
        struct Tensor { PyObject *self; int size() const; };
        template <class T> int call(T getter) { return getter.size(); }
        PYTHON inline int wrap(PyLongObject *) { return PY_MINOR_VERSION; }
    """
    own = "int f(Tensor t, int px, int py) { return t.size() + px * py; }"
    assert (
        pair.hit(header.replace("@", "11"), header.replace("@", "12"), own, torch=torch) == "python"
    )


def test_python_h_may_include_the_systems_headers_in_any_order(pair):
    first, second = "#include <unistd.h>\n#include <math.h>", "#include <stdint.h>"
    torch = "PYTHON #include <unistd.h>\n#include <stdint.h>\n#include <math.h>"
    assert pair.hit(first, second, "intptr_t x;", torch=torch) == "python"


@pytest.mark.parametrize(
    "own",
    [
        returning("sizeof(PyObject)"),
        returning("sizeof(*Slot().load_pyobj())"),
        returning("pybind11::size()"),
        "using namespace pybind11;" + returning("size()"),
        "namespace pybind11 { long f() { return size(); } }",
        "namespace p = py;" + returning("p::size()"),
        returning("Py_Get()"),
        returning("call(Slot())"),
        'asm(".incbin \\"/bin/true\\"");',
    ],
)
def test_a_file_that_uses_python_is_not_shared(pair, own):
    header = """
        namespace pybind11 { inline int size() { return 1; } }
        namespace py = pybind11;
        extern "C" int Py_Get();
    """
    torch = "struct _object; struct Slot { _object *load_pyobj(); };"
    if "call(" in own:  # an overload that only torch's template names
        header += "inline int measure(Slot) { return sizeof(PyObject); }"
        torch += "template <class T> int call(T t) { return measure(t); }"
    assert pair.hit(header, f"{header} int Py_New();", own, torch=torch) == "none"


@pytest.mark.parametrize("flags", ["-flto", "--coverage", "-gsplit-dwarf", "-march=native"])
def test_a_compile_with_other_inputs_or_outputs_is_not_shared(pair, flags):
    assert pair.hit("", "int Py_New();", "int x;", flags=flags) == "none"


@pytest.mark.parametrize("spelling", ["pytypes.h", "detail/../pytypes.h"])
def test_the_unused_code_of_pybind11_is_left_out(pair, spelling):
    """torch 2.11's pybind11 reaches the header by the second path, and later ones by the first."""
    (pair.torch / "pybind11/detail").mkdir(exist_ok=True)
    (pair.torch / "pybind11/pytypes.h").write_text(
        'extern "C" int Py_Get();\n'
        "namespace pybind11 { struct error { virtual int what(); };\n"
        "inline int error::what() { return Py_Get(); } }\n"
    )
    torch = f"PYTHON #include <pybind11/{spelling}>"
    assert pair.hit("", "int Py_New();", "int x;", torch=torch) == "python"


def test_a_hit_lists_this_pythons_headers_and_enters_ccache(pair):
    pair.compile(pair.first, "listed.cpp", "", "int x;")
    assert pair.compile(pair.second, "listed.cpp", "int Py_New();", "int x;")["hit"] == "python"
    rule = (pair.second.source / "listed.d").read_text().split()
    assert rule[0] == "listed.o:"
    assert {"listed.cpp", "../python/listed_python.h", "../torch/include/listed_core.h"} < set(rule)
    assert pair.compile(pair.second, "listed.cpp", "int Py_New();", "int x;")["hit"] == "call"


def test_a_cell_with_no_other_python_makes_no_key(tmp_path, toolkit):
    alone = Pair(tmp_path, toolkit, pythons=False)
    assert alone.hit("", "int Py_New();", "int x;") == "none"


@pytest.fixture(scope="module")
def verifying(tmp_path_factory, toolkit):
    return Pair(tmp_path_factory.mktemp("verifying"), toolkit, verify=True)


@pytest.mark.parametrize("suffix", ["cpp", "cu"])
def test_each_kind_of_hit_is_verified(verifying, suffix):
    own = "namespace { KIND void k(int *x) { *x = 1; } } auto p = k;"
    flags = "-g -lineinfo" if suffix == "cu" else "-g"
    own = own.replace("KIND", "__global__" if suffix == "cu" else "")

    def compile_under(stage, header):
        entry = verifying.compile(stage, f"right_{suffix}.{suffix}", header, own, flags=flags)
        return entry["hit"], entry["verification"]

    assert compile_under(verifying.first, "") == ("none", "none")
    assert compile_under(verifying.second, "") == ("call", "same")
    assert compile_under(verifying.second, "int Py_New();") == ("python", "same")


@pytest.mark.parametrize("suffix", ["cpp", "cu"])
def test_each_python_may_compile_in_a_folder_of_its_own(tmp_path, toolkit, suffix):
    """ninja runs in one such as build/temp.linux-x86_64-cpython-312."""
    pair, name = Pair(tmp_path, toolkit, verify=True), f"k.{suffix}"
    compiler, kind = ("nvcc -lineinfo", "__global__") if suffix == "cu" else ("c++", "")
    own = f"#include <ninja_python.h>\nstatic {kind} void k(int *x) {{ *x = 1; }} auto p = k;\n"
    for stage, python in ((pair.first, "311"), (pair.second, "312")):
        (stage.root / "python/ninja_python.h").write_text(f"int Py_{python}();\n")
        (stage.source / name).write_text(own)
        folder = stage.source / f"build/temp.{python}"
        folder.mkdir(parents=True)
        files = f"-c {stage.source / name} -o {folder}/k.o -MD -MF {folder}/k.d"
        stage.shell(f"cd {folder}; {compiler} -g -O2 -I{stage.root}/python {files}")
    entry = pair.second.compiles()[-1]
    assert (entry["hit"], entry["verification"]) == ("python", "same")


@pytest.fixture
def wrong(tmp_path, toolkit):
    """A pair whose compiler takes options from the file `hidden`, which is beyond any key."""
    pair, wrapper = Pair(tmp_path, toolkit, verify=True), tmp_path / "cc1plus"
    pair.hidden = tmp_path / "hidden"
    real = run("g++", "-print-prog-name=cc1plus").stdout.strip()
    wrapper.write_text(f'#!/bin/sh\nexec {real} "$@" @{pair.hidden}\n')
    wrapper.chmod(0o755)
    for stage in (pair.first, pair.second):
        stage.env["COMPILER_PATH"] = str(tmp_path)
    return pair


def test_a_wrong_hit_fails_the_compile(wrong):
    wrong.hidden.write_text("-DVALUE=1")
    wrong.compile(wrong.first, "wrong.cpp", "", "int x = VALUE;")
    wrong.hidden.write_text("-DVALUE=2")
    entry = wrong.compile(wrong.second, "wrong.cpp", "", "int x = VALUE;", status=1)
    assert (entry["hit"], entry["verification"]) == ("call", "mismatch")
    result = wrong.second.act("review")
    assert (result["fault"], result["cache_mismatch"]) == ("package", "wrong.cpp")


def test_the_order_of_functions_is_no_mismatch_but_their_code_is(wrong):
    """GCC's order depends on unused declarations. Here a wrapper changes it, and then a value."""
    own = """
        #define ONE __attribute__((noinline)) static int one(int x) { return x * 7 + VALUE; }
        #define TWO int two(int x) { return one(x) * one(x + 1); }
        static int one(int);
        ORDER
    """

    def compile_with(stage, order, value, status=0):
        wrong.hidden.write_text(f"'-DORDER={order}' -DVALUE={value}")
        flags = "-O0 -fno-ipa-stack-alignment"
        entry = wrong.compile(stage, "o.cpp", "", own, flags=flags, status=status)
        return entry["verification"], (stage.source / "o.o").read_bytes()

    _, first = compile_with(wrong.first, "ONE TWO", 1)
    verification, second = compile_with(wrong.second, "TWO ONE", 1)
    assert verification == "same" and second != first
    assert compile_with(wrong.first, "TWO ONE", 2, status=1)[0] == "mismatch"


@pytest.mark.parametrize("use", ["int f() { return A() - B(); }", "int (*table[])() = {A, B};"])
def test_a_reference_to_another_symbol_is_a_mismatch(wrong, use):
    """The two objects have the same bytes and the same symbols. Only their relocations differ."""
    own = f"int one(), two(); {use}"
    wrong.hidden.write_text("-DA=one -DB=two")
    wrong.compile(wrong.first, "r.cpp", "", own)
    wrong.hidden.write_text("-DA=two -DB=one")
    assert wrong.compile(wrong.second, "r.cpp", "", own, status=1)["verification"] == "mismatch"


def test_it_does_not_matter_when_two_equal_headers_were_unpacked(pair):
    """torch has such twins. GCC takes them for one file if their times are equal too."""
    twins = [pair.torch / f"twin{number}.h" for number in (1, 2)]
    includes = "".join(f"#include <{twin.name}>\n" for twin in twins)
    hits = []
    for stage, times in ((pair.first, [1, 1]), (pair.second, [1, 2])):
        for twin, time in zip(twins, times, strict=True):
            twin.write_text("#pragma once\nstruct Late;\n")
            os.utime(twin, (time, time))
        python = f"// {stage.root.name}"
        hits.append(pair.compile(stage, "twins.cpp", python, returning("1"), includes)["hit"])
    assert hits == ["none", "python"]
