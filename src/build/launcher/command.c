#include "command.h"

#include "wheelyard/util/base/file.h"

#define SOURCE "(?i)^[^-].*\\.(c|cc|cpp|cxx|c\\+\\+|cu|s)$"
#define NVCC_VALUE "(?:=(.*))?$"

typedef enum {
    OPTION_PHASE,
    OPTION_LISTS_HEADERS,
    /* The rest have a value: the pattern's group, or else the next word. */
    OPTION_OUTPUT,
    OPTION_HEADER_LIST,
    OPTION_HOST,
    OPTION_LANGUAGE,
    OPTION_GPU,
    OPTION_OTHER, /* its value must not be taken for an option or a source */
} OptionKind;

typedef struct {
    const char *pattern;
    OptionKind kind;
    WyPhase phase;
    const char *spelling;
} Option;

/* -MMD becomes -MD, since it would leave out the system's headers. */
static const Option gcc_options[] = {
    {"^-c$", OPTION_PHASE, WY_PHASE_OBJECT},
    {"^-S$", OPTION_PHASE, WY_PHASE_ONE_TARGET},
    {"^-(?:E|MM?|fsyntax-only)$", OPTION_PHASE, WY_PHASE_PARSE},
    {"^-MM?D$", OPTION_LISTS_HEADERS},
    {"^-o(.*)$", OPTION_OUTPUT},
    {"^-MF(.*)$", OPTION_HEADER_LIST},
    {"^-x(.*)$", OPTION_LANGUAGE},
    {"^-(?:M[TQ]|include|imacros|X(?:linker|assembler|preprocessor|clang))$", OPTION_OTHER},
    {0},
};

static const Option nvcc_options[] = {
    {"^(?:-c|--compile|-d[cw]|--device-[cw])$", OPTION_PHASE, WY_PHASE_OBJECT},
    {"^(?:-dlink|--device-link)$", OPTION_PHASE, WY_PHASE_DEVICE_LINK},
    {"^--?fatbin$", OPTION_PHASE, WY_PHASE_FATBIN},
    {"^--?(?:ptx|cubin|optix-ir|ltoir)$", OPTION_PHASE, WY_PHASE_ONE_TARGET},
    {"^(?:-E|--preprocess|-MM?|--generate(?:-nonsystem)?-dependencies)$", OPTION_PHASE,
     WY_PHASE_PARSE},
    {"^(?:-MM?D|--generate(?:-nonsystem)?-dependencies-with-compile)$", OPTION_LISTS_HEADERS},
    {"^(?:-o|--output-file)" NVCC_VALUE, OPTION_OUTPUT},
    {"^(?:-MF|--dependency-output)" NVCC_VALUE, OPTION_HEADER_LIST},
    {"^(?:-ccbin|--compiler-bindir)" NVCC_VALUE, OPTION_HOST},
    {"^--?x" NVCC_VALUE, OPTION_LANGUAGE},
    {"^(?:-gencode|--generate-code)" NVCC_VALUE, OPTION_GPU, .spelling = "-gencode"},
    {"^(?:-arch|--gpu-architecture)" NVCC_VALUE, OPTION_GPU, .spelling = "-arch"},
    {"^(?:-code|--gpu-code)" NVCC_VALUE, OPTION_GPU, .spelling = "-code"},
    {"^(?:-MT|-include|--pre-include|-X[a-z]+|--[a-z]+-options)$", OPTION_OTHER},
    {0},
};

static const Option no_options[] = {{0}};
static const Option *const options_of[] = {
    [WY_DRIVER_GCC] = gcc_options, [WY_DRIVER_NVCC] = nvcc_options, [WY_DRIVER_CL] = no_options};

WyDriver wy_driver_of(const char *program)
{
    if (wy_matches("(?i)(^|[/\\\\])nvcc(\\.exe)?$", program))
        return WY_DRIVER_NVCC;
    return wy_matches("(?i)(^|[/\\\\])((clang-)?cl|link)(\\.exe)?$", program) ? WY_DRIVER_CL
                                                                              : WY_DRIVER_GCC;
}

/* `named` is the value of -x, or NULL. */
static WyLanguage language_of(const WyCompilerCommand *command, const char *source,
                              const char *named)
{
    bool is_nvcc = command->driver == WY_DRIVER_NVCC;
    if (named && !g_str_equal(named, "none"))
        return is_nvcc && g_str_equal(named, "cu")  ? WY_LANGUAGE_CUDA
               : wy_matches("^(c\\+\\+|cu)", named) ? WY_LANGUAGE_CXX
                                                    : WY_LANGUAGE_OTHER;
    if (wy_matches("(?i)\\.cu$", source))
        return is_nvcc ? WY_LANGUAGE_CUDA : WY_LANGUAGE_CXX;
    if (g_str_has_suffix(source, ".c")) /* which g++ takes for C++ */
        return wy_matches("\\+\\+[^/\\\\]*$", command->program) ? WY_LANGUAGE_CXX
                                                                : WY_LANGUAGE_OTHER;
    return wy_matches("(?i)\\.s$", source) ? WY_LANGUAGE_OTHER : WY_LANGUAGE_CXX;
}

static void add_source(WyCompilerCommand *command, const char *path, const char *language)
{
    bool is_named = language && !g_str_equal(language, "none") && *path != '-';
    if (!(is_named || wy_matches(SOURCE, path)) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    if (command->sources->len == 0)
        command->language = language_of(command, path, language);
    wy_strings_add(command->sources, path);
}

static void read_cl_words(WyCompilerCommand *command)
{
    const char *all = wy_strings_has(command->words, "/TP") || wy_strings_has(command->words, "-TP")
                          ? "c++"
                          : NULL;
    WY_EACH (const char, word, command->words) {
        if (wy_matches("^[-/]link$", word))
            break;
        if (wy_matches("^[-/]c$", word))
            command->phase = MAX(command->phase, WY_PHASE_OBJECT);
        else if (wy_matches("^[-/](E|EP|P|Zs)$", word))
            command->phase = WY_PHASE_PARSE;
        else if (wy_matches("^[-/]Fo.", word))
            wy_take(&command->output, wy_capture("^.Fo:?(.*)", word));
        else if (wy_matches("^[-/]T[cp].", word))
            add_source(command, word + 3, word[2] == 'p' ? "c++" : "c");
        else if (wy_matches(SOURCE, word))
            add_source(command, word, all);
    }
}

typedef struct {
    WyCompilerCommand *command;
    const GPtrArray *argv;
    guint at;
    char *language;
} Parser;

/* Returns false if the option lacks its value. */
static bool take_option(Parser *parser, const Option *option, const char *word)
{
    WyCompilerCommand *command = parser->command;
    g_autofree char *attached = wy_capture(option->pattern, word);
    bool takes_next = option->kind >= OPTION_OUTPUT && !(attached && *attached);
    const char *next = takes_next ? wy_list_at(parser->argv, ++parser->at) : NULL;
    const char *value = takes_next ? next : attached;
    if (takes_next && !next)
        return false;

    switch (option->kind) {
    case OPTION_PHASE:
        command->phase = MAX(command->phase, option->phase);
        wy_strings_add(command->phase_words, word);
        break;
    case OPTION_LISTS_HEADERS:
        command->lists_headers = true;
        break;
    case OPTION_OUTPUT:
        wy_set(&command->output, value);
        break;
    case OPTION_HEADER_LIST:
        wy_set(&command->header_list, value);
        break;
    case OPTION_HOST:
        wy_set(&command->host, value);
        break;
    case OPTION_GPU:
        wy_strings_addf(command->gpu_options, "%s=%s", option->spelling, value);
        break;
    case OPTION_LANGUAGE:
        wy_set(&parser->language, value);
        G_GNUC_FALLTHROUGH;
    case OPTION_OTHER:
        wy_strings_add_all(command->words, (const char *const[]){word, next, NULL});
        break;
    }
    return true;
}

static void take_word(Parser *parser, const char *word)
{
    WyCompilerCommand *command = parser->command;
    const Option *option = options_of[command->driver];
    while (option->pattern && !wy_matches(option->pattern, word))
        option++;
    if (option->pattern && take_option(parser, option, word))
        return;
    wy_strings_add(command->words, word);
    if (command->driver != WY_DRIVER_CL)
        add_source(command, word, parser->language);
}

WyCompilerCommand *wy_compiler_command_parse(const GPtrArray *argv)
{
    WyCompilerCommand *command = g_new(WyCompilerCommand, 1);
    *command = (WyCompilerCommand){.driver = wy_driver_of(argv->pdata[0]),
                                   .program = g_strdup(argv->pdata[0]),
                                   .sources = wy_strings_new(),
                                   .words = wy_strings_new(),
                                   .phase_words = wy_strings_new(),
                                   .gpu_options = wy_strings_new()};
    g_autoptr(GPtrArray) expanded = wy_response_expand(command->driver, argv);
    Parser parser = {command, expanded};
    while (++parser.at < expanded->len)
        take_word(&parser, expanded->pdata[parser.at]);

    if (command->driver == WY_DRIVER_CL)
        read_cl_words(command);
    else if (command->driver == WY_DRIVER_NVCC && command->sources->len) /* its -x is for all */
        command->language = language_of(command, command->sources->pdata[0], parser.language);
    g_free(parser.language);
    return command;
}

static void add_option(GPtrArray *argv, const char *name, const char *value)
{
    if (value)
        wy_strings_add_all(argv, (const char *const[]){name, value, NULL});
}

/* The spellings are the short ones, which are all that ccache knows. */
GPtrArray *wy_compiler_command_argv(const WyCompilerCommand *command)
{
    GPtrArray *argv = wy_strings_of(command->program);
    add_option(argv, "-ccbin", command->host);
    wy_strings_extend(argv, command->phase_words);
    wy_strings_extend(argv, command->words);
    wy_strings_extend(argv, command->gpu_options);
    if (command->lists_headers)
        wy_strings_add(argv, "-MD");
    add_option(argv, "-MF", command->header_list);
    add_option(argv, "-o", command->driver == WY_DRIVER_CL ? NULL : command->output);
    return argv;
}

WyCompilerCommand *wy_compiler_command_until(const WyCompilerCommand *command, const char *option,
                                             const char *output)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(command->program, option);
    add_option(argv, "-ccbin", command->host);
    add_option(argv, "-o", output);
    WY_EACH (const char, word, command->phase_words)
        if (wy_matches("^(-dc|--device-c)$", word))
            wy_strings_add(argv, "-rdc=true");
    for (guint i = 0; i < command->words->len; i++) {
        const char *word = command->words->pdata[i];
        if (command->driver != WY_DRIVER_CL && wy_matches("^-M[TQ]$", word))
            i++;
        else if (!wy_matches("^(-MP|[-/]showIncludes)$", word))
            wy_strings_add(argv, word);
    }
    wy_strings_extend(argv, command->gpu_options);
    return wy_compiler_command_parse(argv);
}

char *wy_compiler_command_object(const WyCompilerCommand *command, const char *source)
{
    const char *output = command->output ? command->output : "";
    if (*output && !wy_matches("[/\\\\]$", output))
        return g_strdup(output);
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *stem = wy_substitute("\\.[^.]*$", name, "");
    return g_strconcat(output, stem, command->driver == WY_DRIVER_CL ? ".obj" : ".o", NULL);
}

void wy_compiler_command_free(WyCompilerCommand *command)
{
    g_ptr_array_unref(command->sources);
    g_ptr_array_unref(command->words);
    g_ptr_array_unref(command->phase_words);
    g_ptr_array_unref(command->gpu_options);
    g_free(command->program);
    g_free(command->host);
    g_free(command->header_list);
    g_free(command->output);
    g_free(command);
}
