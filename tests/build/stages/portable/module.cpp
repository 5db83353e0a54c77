#include <Python.h>
#include <c10/util/Exception.h>
#include <zlib.h> // from the worker's system, since the sysroot has none

#include <cmath>
#include <filesystem>
#include <future>
#include <iomanip>
#include <iostream>
#include <sstream>

static void fail(int number)
{
    TORCH_CHECK(false, "thrown ", number);
}

static PyObject *describe(PyObject *, PyObject *)
{
    auto text = std::make_shared<std::stringstream>();
    auto sum = std::make_shared<long>();
    auto shared = sum;
#pragma omp parallel for schedule(dynamic) num_threads(2)
    for (int i = 1; i <= 100; i++)
#pragma omp atomic
        *shared += i;
    *text << std::setprecision(4) << *sum << ' ' << std::pow(*sum, 0.5) << ' ';
    *text << std::filesystem::path("/usr/bin/../lib").lexically_normal().string() << ' ';
    *text << adler32(1, reinterpret_cast<const Bytef *>("a"), 1) << ' ';
    try {
        std::async(std::launch::async, fail, std::stoi("7")).get();
    } catch (const c10::Error &error) {
        *text << error.msg();
    }
    return PyUnicode_FromString(text->str().c_str());
}

static PyMethodDef methods[] = {{"describe", describe, METH_NOARGS}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "kit", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_kit()
{
    return PyModule_Create(&module);
}
