#include <Python.h>

#ifdef TORCH_CONSTANT
#include <torch/version.h>
#endif
#ifdef TORCH_INLINE
#include <c10/macros/Export.h>
#endif

#ifdef NEW_CXX
#include <exception>
#include <sstream>
#include <vector>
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
#elif defined NEW_CXX
    // Each of these calls something that libstdc++ gained after GCC 8.
    std::vector<long> numbers(Py_IsInitialized() + 1, 21);
    std::stringstream text;
    try {
        std::rethrow_exception(std::make_exception_ptr(std::out_of_range("4")));
    } catch (const std::exception &error) {
        text << error.what() << numbers.size();
    }
    return std::stol(text.str());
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
