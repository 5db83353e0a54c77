#include <Python.h>

#ifdef TORCH_CONSTANT
#include <torch/version.h>
#endif
#ifdef TORCH_INLINE
#include <c10/macros/Export.h>
#endif

extern "C" int aoti_torch_dtype_float32();
extern "C" int outside();
namespace at
{
int get_num_threads();
}

static long value()
{
#if defined STABLE_TORCH
    return aoti_torch_dtype_float32();
#elif defined TORCH_CONSTANT
    return TORCH_VERSION_MINOR;
#elif defined CXX_TORCH
    return at::get_num_threads();
#elif defined OUTSIDE
    return outside();
#elif defined BROKEN
    return no_such_name;
#else
    return 0;
#endif
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};

PyMODINIT_FUNC PyInit__C()
{
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "value", value());
    return module;
}
