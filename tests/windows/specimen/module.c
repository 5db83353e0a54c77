/*
 * An operator on torch's C shims, which any compiler can call. It gets its factor from helper.dll.
 */
#include <Python.h>

#include <stdint.h>

typedef void *Handle;
typedef void (*Kernel)(uint64_t *stack, uint64_t inputs, uint64_t outputs);

/* As in torch/csrc/inductor/aoti_torch/c/shim.h, which is C++. */
int32_t aoti_torch_library_init_fragment(const char *space, const char *file, uint32_t line,
                                         Handle *library);
int32_t aoti_torch_library_def(Handle library, const char *schema);
int32_t aoti_torch_library_impl(Handle library, const char *name, Kernel kernel);
int32_t aoti_torch_clone(Handle tensor, Handle *copy);
int32_t aoti_torch_get_numel(Handle tensor, int64_t *count);
int32_t aoti_torch_get_data_ptr(Handle tensor, void **data);
int32_t aoti_torch_delete_tensor_object(Handle tensor);
int32_t aoti_torch_never_shipped(void);

float helper_factor(void);

static void scale(uint64_t *stack, uint64_t inputs, uint64_t outputs)
{
    Handle input = (Handle)stack[0], output;
    int64_t count;
    float *values;
#ifdef LACKS_PROCEDURE
    aoti_torch_never_shipped();
#endif
    aoti_torch_clone(input, &output);
    aoti_torch_delete_tensor_object(input);
    aoti_torch_get_numel(output, &count);
    aoti_torch_get_data_ptr(output, (void **)&values);
    for (int64_t i = 0; i < count; i++)
        values[i] *= helper_factor();
    stack[0] = (uint64_t)output;
}

PyMODINIT_FUNC PyInit__C(void)
{
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C"};
    Handle library;
    aoti_torch_library_init_fragment("winspec", __FILE__, __LINE__, &library);
    aoti_torch_library_def(library, "scale(Tensor x) -> Tensor");
    aoti_torch_library_impl(library, "scale", scale);
    return PyModule_Create(&module);
}
