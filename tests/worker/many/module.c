#include <Python.h>

int a(void), b(void), c(void), d(void), e(void);

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C"};

PyMODINIT_FUNC PyInit__C(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module)
        PyModule_AddIntConstant(module, "digits", a() + b() + c() + d() + e());
    return module;
}
