// Needs what every extension does: Python's headers, torch's, the toolkit and a host compiler.
#include <Python.h>
#include <c10/util/Half.h>

__global__ void twice(c10::Half *x)
{
    x[threadIdx.x] += x[threadIdx.x];
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "wheelyard_check", nullptr, -1};

PyMODINIT_FUNC PyInit_wheelyard_check()
{
    return PyModule_Create(&definition);
}
