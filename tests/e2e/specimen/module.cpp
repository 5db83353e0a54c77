#include <Python.h>
#include <csignal>
#include <unistd.h>

namespace c10
{
void never_defined();
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};

PyMODINIT_FUNC PyInit__C()
{
    long registers = 1;
#if defined FAULT_COMPILE
    no_such_function();
#elif defined FAULT_SYMBOL
    c10::never_defined();
#elif defined FAULT_CRASH
    raise(SIGSEGV);
#elif defined FAULT_HANG
    pause();
#elif defined FAULT_OPERATOR
    registers = 0;
#endif
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "registers", registers);
    return module;
}
