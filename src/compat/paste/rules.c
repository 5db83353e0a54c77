#include "rules.h"

#define IS WY_PATTERN_IS
#define WORD WY_PATTERN_WORD
#define COLON " {0,40}: {0,4}"
#define END "(?!\\.?\\d)"

#define TORCH WORD "(?:py)?torch"
#define RELEASE                                                                                    \
    "[0-2]\\.\\d{1,2}(?:\\.\\d{1,2})?(?:(?:a|b|rc)\\d{1,2})?(?:\\.?(?:dev|post)\\d{1,8})?"
#define LABEL "[\\w.]{0,60}\\w"
#define VERSION "(" RELEASE ")" END "(?:\\+(?!cuda|py)(" LABEL "))?"
#define PYTHON "(3\\.\\d{1,2}(?:\\.\\d{1,2})?)" END
#define PYTHON_TAG "3([7-9]|1\\d)t?(?![\\w/\\\\-]|\\.\\w)"
#define CUDA "((?:1\\d|[7-9])\\.\\d)(?!\\d)"
#define DRIVER "([3-9]\\d\\d(?:\\.\\d{1,3}){1,2}|[3-9]\\d\\d(?![.\\w]))"
#define GLIBC "(2\\.\\d{1,2})(?!\\d)"
#define DISTRIBUTION                                                                               \
    "(?:linux|ubuntu|debian|centos|rhel|red ?hat|fedora|rocky|almalinux|(?:open)?suse|manjaro"     \
    "|nixos|wsl2?)"

/* clang-format off */
const WyFactRule wy_fact_rules[] = {
    /* collect_env of torch and vLLM; then of detectron2 and OpenMMLab; then xformers.info. */
    {WY_FACT_TORCH,   WY_REPORTED, "PyTorch version" COLON VERSION "(?=\\s{1,9}Is debug build)"},
    {WY_FACT_BUILD,   WY_REPORTED, "CUDA used to build PyTorch" COLON "(None|\\d\\d?\\.\\d)"},
    {WY_FACT_BUILD,   WY_REPORTED, "ROCM used to build PyTorch" COLON "(\\d\\d?\\.\\d\\d?)", "rocm"},
    {WY_FACT_PYTHON,  WY_REPORTED, "Python version" COLON PYTHON ".{0,200}-bit runtime"},
    {WY_FACT_OS,      WY_REPORTED, "(?:Python platform|sys\\.platform)[ :',]{1,60}[Ll]inux", "linux"},
    {WY_FACT_OS,      WY_REPORTED, "(?:Python platform|sys\\.platform)[ :',]{1,60}[Ww]in", "windows"},
    {WY_FACT_OS,      WY_REPORTED, "(?:Python platform|sys\\.platform)[ :',]{1,60}(?:macOS|darwin)", "macos"},
    {WY_FACT_GLIBC,   WY_REPORTED, "Libc version" COLON "glibc-" GLIBC},
    {WY_FACT_TOOLKIT, WY_REPORTED, "CUDA runtime version" COLON CUDA},
    {WY_FACT_TORCH,   WY_REPORTED, "PyTorch {1,60}" VERSION " @"},
    {WY_FACT_TORCH,   WY_REPORTED, "PyTorch[:', ]{1,5}" VERSION "[')(,\\s]{1,9}PyTorch compiling"},
    {WY_FACT_BUILD,   WY_REPORTED, "- CUDA Runtime " CUDA},
    {WY_FACT_BUILD,   WY_REPORTED, "Build settings: .{0,3000}USE_CUDA=(?:0|OFF).{0,600}USE_ROCM=OFF", "cpu"},
    {WY_FACT_TORCH,   WY_REPORTED, "^ {0,8}pytorch\\.version: {1,60}" VERSION},

    /* Python itself, ldd, nvcc and nvidia-smi. */
    {WY_FACT_TORCH,   WY_REPORTED, "torch\\.__version__[)'\" ]{0,4}[\\s:=]{1,9}['\"]?" VERSION},
    {WY_FACT_TORCH,   WY_REPORTED, "print\\(torch\\.__version__.{0,200}\\n" VERSION},
    {WY_FACT_BUILD,   WY_REPORTED, "__version__.{1,12}torch\\.version\\.cuda.{0,200}\\n\\d\\S{1,60}\\s(None|\\d\\d\\.\\d)\\b"},
    {WY_FACT_BUILD,   WY_REPORTED, "torch\\.version\\.cuda[)'\" ]{0,4}[\\s:=]{1,9}['\"]?" CUDA},
    {WY_FACT_BUILD,   WY_REPORTED, "torch cuda version \\.{3,40} " CUDA},
    {WY_FACT_TORCH,   WY_REPORTED, "torch version \\.{3,40} " VERSION},
    {WY_FACT_PYTHON,  WY_REPORTED, "Python[ :',]{1,60}" PYTHON " ?(?:\\((?:main|default|tags)|\\| ?(?:packaged|Anaconda))"},
    {WY_FACT_GLIBC,   WY_REPORTED, "ldd \\([^()\\n]{1,60}\\) " GLIBC},
    {WY_FACT_TOOLKIT, WY_REPORTED, "Cuda compilation tools, release " CUDA},
    {WY_FACT_DRIVER,  WY_REPORTED, "(?:Driver Version|KMD Version|Nvidia driver version)" COLON DRIVER},
    {WY_FACT_DRIVER,  WY_REPORTED, "driver_version.{0,200}\\n.{0,200}?(?<![\\w.])([3-9]\\d\\d(?:\\.\\d{2,3}){1,2})(?=,|$)"},
    {WY_FACT_DRIVER,  WY_REPORTED, "NVRM version: .{0,80}? " DRIVER},
    {WY_FACT_DRIVER_CUDA, WY_REPORTED, "(?:Driver|KMD) Version" COLON "[\\d.]{1,12}\\s{1,40}CUDA (?:UMD )?Version" COLON CUDA},

    /* Messages. */
    {WY_FACT_TORCH,   WY_SEEN, "PyTorch \\S{1,60} with CUDA \\w{1,6}\\s{1,9}\\(you\\s{1,9}have\\s{1,9}" VERSION},
    {WY_FACT_PYTHON,  WY_SEEN, "Python {1,4}3\\.[\\d.]{1,6} \\(you have " PYTHON},
    {WY_FACT_TORCH,   WY_SEEN, "torch\\.__version__ {1,4}= " VERSION},
    {WY_FACT_BUILD,   WY_SEEN, "used\\s{1,9}to\\s{1,9}compile\\s{1,20}PyTorch\\s{1,9}\\(" CUDA},
    {WY_FACT_BUILD,   WY_SEEN, "(?:PyTorch has CUDA [Vv]ersion[= ]|version torch was compiled with |Pytorch binaries were compiled with Cuda )" CUDA},
    {WY_FACT_BUILD,   WY_SEEN, "Torch not compiled with CUDA enabled", "cpu"},
    {WY_FACT_TORCH,   WY_SEEN, "(?:Your installed torch==|The PyTorch version \\(|incompatible torch version )" VERSION},
    {WY_FACT_TOOLKIT, WY_SEEN, "same\\s{1,9}CUDA\\s{1,9}versions\\.', '" CUDA},
    {WY_FACT_TOOLKIT, WY_SEEN, "(?:detected\\s{1,9}CUDA\\s{1,9}version\\s{1,9}\\(|Installed CUDA version )" CUDA},
    {WY_FACT_OS,      WY_SEEN, "DLL load failed|WinError|\\\\site-packages|MSC v\\.", "windows"},
    {WY_FACT_OS,      WY_SEEN, "\\w(?<!darwin)\\.so\\b|-linux-gnu|/dist-packages/|(?<![\\w:])/home/\\w|/usr/bin/ld\\b|\\blinux-(?:64|x86_64|aarch64)", "linux"},
    {WY_FACT_OS,      WY_SEEN, "\\w\\.(?:pyd|dll)\\b|(?<!\\w)[A-Za-z]:(?:\\\\|/(?!/)\\w)|/Lib/site-packages|\\bwin-(?:64|amd64)", "windows"},
    {WY_FACT_OS,      WY_SEEN, "\\.dylib\\b|-darwin\\.so|\\bosx-(?:arm)?64", "macos"},

    /* Paths. torch keeps what it compiles on demand in a folder such as py39_cu118. */
    {WY_FACT_BUILD,   WY_SEEN, "[/\\\\]py3\\d{1,2}_(cu\\d{2,3}|cpu)\\b"},
    {WY_FACT_PYTHON,  WY_SEEN, "[/\\\\]py3(\\d{1,2})_(?:cu\\d|cpu)", "3."},
    {WY_FACT_PYTHON,  WY_SEEN, "\\blib(?:64)?[/\\\\]python(3\\.\\d{1,2})t?[/\\\\]"},
    {WY_FACT_PYTHON,  WY_SEEN, "(?i)python[-@]?" PYTHON "(?:-[\\w-]{1,40})?\\\\{1,2}(?:lib|python\\.exe)"},
    {WY_FACT_PYTHON,  WY_SEEN, "(?i)[/\\\\]python3(\\d{1,2})[/\\\\]{1,2}(?:lib|site-|python\\.exe)", "3."},
    {WY_FACT_ARCH,    WY_SEEN, "(?:x86_64|aarch64)-linux-gnu|Architecture: {1,40}(?:x86_64|aarch64)"},
    {WY_FACT_TOOLKIT, WY_SEEN, "(?:cuda-|CUDA[/\\\\]v)" CUDA "[/\\\\]bin[/\\\\]nvcc"},

    /* pip list, freeze, show and install; uv; conda list and export. */
    {WY_FACT_CONDA_TORCH, WY_LISTED, WORD "pytorch[ =]{1,60}(" RELEASE ")[ =]{1,60}((?:py3|cuda|cpu|gpu)[\\w.]{0,60}_\\w{1,40})"},
    {WY_FACT_TORCH,   WY_LISTED, "Name: torch\\s{1,9}Version: " VERSION},
    {WY_FACT_TORCH,   WY_LISTED, "(?:^[ +]{0,8}torch(?:==| {2,80})|but you have torch )" VERSION},
    {WY_FACT_TORCH,   WY_LISTED, "^ {0,8}torch " VERSION " pypi_0"},
    {WY_FACT_TORCH,   WY_LISTED, "\"name\": \"torch\",\\s{1,20}\"version\": \"" VERSION},
    {WY_FACT_TORCH,   WY_LISTED, "Successfully installed (?:.{0,4000}? )?torch-" VERSION},
    {WY_FACT_TORCH,   WY_LISTED, "already satisfied: torch(?![\\w-]).{0,600}? \\(" VERSION "\\)"},
    {WY_FACT_PYTHON,  WY_LISTED, "^[ -]{0,8}python[ =]{1,60}" PYTHON "[ =]{1,60}h\\w{7}_"},

    /* Prose, and the forms that issues are filed on. */
    {WY_FACT_TORCH,   WY_SAID, "(?i)" TORCH IS VERSION},
    {WY_FACT_TORCH,   WY_SAID, "PyTorch version" COLON VERSION},
    {WY_FACT_TORCH,   WY_SAID, "(?i)" TORCH IS "(" RELEASE ")(?:(?: \\(| ?\\+ ?| (?:built )?with )cu(?:da ?)?|[ ,(_+-]{1,3}cu)(\\d\\d\\.?\\d)"},
    {WY_FACT_TORCH,   WY_SAID, "(?i)" TORCH IS "(" RELEASE ")[ (+]{1,3}(cpu)\\b(?!:)"},
    {WY_FACT_BUILD,   WY_SAID, "(?i)" TORCH "(?:[ _-]cuda(?: build)?)" IS CUDA},
    {WY_FACT_BUILD,   WY_SAID, "(?i)" TORCH " (cu\\d{3})(?!\\w)"},
    {WY_FACT_BUILD,   WY_SAID, "(?i)" WORD "cuda" IS "(cu\\d{3})(?!\\w)"},
    {WY_FACT_PYTHON,  WY_SAID, "(?i)" WORD "c?python3?" IS PYTHON},
    {WY_FACT_PYTHON,  WY_SAID, "(?i)" WORD "python(?:" IS "(?:py|cp))?" PYTHON_TAG, "3."},
    {WY_FACT_PYTHON,  WY_SAID, "(?i)" TORCH IS RELEASE "(?:[ ,+]{1,2}(?:cu\\d{3}|cpu))?[ ,]{1,2}(?:py|cp)" PYTHON_TAG, "3."},
    {WY_FACT_OS,      WY_SAID, "(?i)" WORD DISTRIBUTION "(?![a-z])|GNU/Linux", "linux"},
    {WY_FACT_OS,      WY_SAID, WORD "(?:Windows|(?i:win(?:dows)? ?(?:1[01]|32|64)|(?:on|os:) windows))\\b", "windows"},
    {WY_FACT_OS,      WY_SAID, "(?i)" WORD "(?:mac ?os|macbook)", "macos"},
    {WY_FACT_ARCH,    WY_SAID, "(?i)(?<![a-z\\d])(?:x86[_-]64|amd64|x64|aarch64|arm64|(?:linux|win)-64)(?![a-z\\d])"},
    {WY_FACT_GLIBC,   WY_SAID, "(?i)" WORD "g?libc" IS GLIBC},
    {WY_FACT_DRIVER,  WY_SAID, "(?i)(?:drivers?|nvidia-(?:smi|drv))" IS DRIVER},
    {WY_FACT_TOOLKIT, WY_SAID, "(?i)" WORD "(?:nvcc|cuda toolkit)" IS CUDA},

    {WY_FACT_TORCH,   WY_HINTED, "install .{0,200}?" TORCH "==?" VERSION},
    {WY_FACT_TORCH,   WY_HINTED, "install .{0,200}?" TORCH "==?(" RELEASE ") .{0,200}?(?:/whl/|pytorch-cuda=|--torch-backend[ =])([\\w.]{3,12})"},
    {WY_FACT_TORCH,   WY_HINTED, "\\(from torch==" VERSION},
    {WY_FACT_PYTHON,  WY_HINTED, "(?:\\.cpython-3|\\.cp3|-cpython-3)(\\d{1,2})(?!\\d)", "3."},
    {WY_FACT_PYTHON,  WY_HINTED, "(?:/versions/|/cpython-|/Python/|bin/python|create .{0,80}python=)" PYTHON},
    {WY_FACT_OS,      WY_HINTED, "(?<![\\w:])/(?:usr|opt|root|mnt|workspace)/\\w", "linux"},
    {WY_FACT_OS,      WY_HINTED, "(?<![\\w:])/Users/\\w", "macos"},
    {WY_FACT_OS,      WY_HINTED, "\\w\\.exe\\b|triton.windows|\\d-windows|python_embed|Microsoft Visual (?:Studio|C)", "windows"},
    {WY_FACT_GLIBC,   WY_HINTED, "-with-glibc" GLIBC},
    {WY_FACT_DRIVER,  WY_HINTED, "(?:NVIDIA|Tesla) .{1,60}, ([3-9]\\d\\d(?:\\.\\d{2,3}){1,2})(?=,|$)"},
    {0},
};

/* The URL of one of torch's indexes stays, since it names a build. */
const char wy_pattern_of_files[] =
    "https?://(?!\\S{1,80}/whl/(?:cu\\d{2,3}|cpu|rocm[\\d.]{1,6})/?(?!\\S))[^\\s'\")]+"
    "|(?<![\\w.+-])(?=[\\w.+-]{1,250}?(?:\\.whl|-cp3\\d{1,2}-[acn]))[\\w.+-]+";

#define PACKAGE "['\"]?(?:py)?(?:torch|thon|glibc|driver)[ =<>~!:v-]{0,12}(?:version )?[\\d.]{1,12}"
const char wy_pattern_of_hearsay[] =
    "(?i)\\b(?:pip3?|conda|mamba|mim|uv|poetry) (?:install|add|create) .*"
    "|^ {0,8}(?:Collecting|Downloading|Using cached|Uninstalling|Found existing installation"
        "|Successfully uninstalled|Requires-|build\\.(?:torch|python)_version|- torch==(?=.{1,30}\\n *+\\+ torch==)).*"
    "|\\b(?:requires?|needs?|depends on|supports?|requirement|expected|at least|(?:down|up)grad\\w{1,3} to"
        "|(?:built|compiled|made|wheels?|works?|worked|fine) (?:for|with|against|on)):? " PACKAGE
    "|\\(from .{1,300}?\\)|^\\((?:py)?t\\w{1,6}[\\d.]{1,8}\\)"
    "|Py(?:Torch|thon) .{1,80}\\s{1,9}\\(you\\s{1,9}have";

#define PROJECT "([A-Za-z](?:\\d{0,2}[A-Za-z]|[-_][A-Za-z]){1,60}+(?:\\d(?![.\\d]))?)"
#define ANY_VERSION "(\\d{1,4}\\.\\d(?:[\\w.+]{0,80}\\w)?)"
const char wy_pattern_of_package[] = WORD PROJECT "(?i:(?:\\s{1,9}Version)?" IS ")" ANY_VERSION;
const char wy_pattern_of_wheel[] =
    "(?<![\\w.-])" PROJECT "(?:==|-(?=[\\w.+]{1,90}(?:-(?:cp3|py3|\\d)|\\.tar\\.gz)|[\\w.]{1,30}\\+))" ANY_VERSION;

#define BRAND "(?i:nvidia|geforce|tesla|quadro) "
#define CONSUMER "(?i:(?:[RG]TX[ -]?(?:PRO )?A?|MX ?)\\d{3,4}|(?:GTX )?TITAN (?:RTX|Xp?|V))"
#define SERVER "(?:G?[HB][1-38]00|H20|GB10|A[18]00|A10G?|A[34]0|A[2-6][05]00|L40S?|L20|V100S?|P100|P40|K80|[TL]4)"
#define TRIM                                                                                       \
    "(?i: ?Ti| ?Super| ?D| Laptop(?: GPU)?| Mobile| with Max-Q Design| Max-Q| Ada(?: Generation)?" \
    "| Blackwell| (?:Workstation|Server) Edition|[ -](?:PCIe|SXM\\d?|NVL|HBM\\de?|\\d{1,3}GB?))"
#define JETSON "(?:Jetson (?:AGX )?(?:Orin|Xavier|Thor|Nano|TX2)(?: NX| Nano)?|DGX Spark)"
#define AMD "(?:AMD )?(?:(?:Radeon )?RX ?\\d{3,4}(?: ?XTX?| GRE)?|(?:Instinct )?MI\\d{3}[AX]?)"
#define MODEL "[1-5]0[5-9]0"
const char wy_pattern_of_gpu[] =
    "(?|GPU \\d[\\d,]{0,60}[:', ]{1,60}((?:" BRAND "|TITAN |Orin)[\\w -]{0,60}?)(?= \\(|'| {0,8}$)"
    "|^(" BRAND "[\\w -]{1,60})(?=, \\d{1,2}\\.\\d(?:,|$))"
    "|(?<![\\w./\\\\@-])(?:\\d ?x ?)?((?:"
        "(?:" BRAND "){0,3}(?:" CONSUMER "|" SERVER "|" JETSON ")"
        "|(?:" BRAND "){1,3}(?:[A-Z]\\d{1,4}[A-Z]?|(?i:" SERVER ")|" MODEL "|[89]\\d0MX?)"
        "|(?i:(?<=GPU: )(?:" MODEL "|" SERVER "))|" MODEL "(?= ?(?i:ti|super|gpu)\\b)|" AMD
    ")" TRIM "{0,5})(?![\\w/\\\\]| ?\\.\\.\\.))"
    "(?|, (\\d{1,2}\\.\\d)(?=,|$)|.{0,40}?(?:arch=|apability:? )(\\d{1,2}\\.\\d)|)";

#define CAPABILITY "(?:sm_\\d{2,3}|\\d{1,2}\\.\\d)"
const char wy_pattern_of_capability[] =
    "(?i)(?:with CUDA capability|is of (?:cuda|compute) capability(?: \\(CC\\))?|compute[ _]cap(?:ability)?[ :=]{1,30}(?!of)|gpu\\.compute_capability:"
    "|" WORD "gpu[ :=]{1,30}(?=sm_))"
    " {0,40}(" CAPABILITY "(?:;" CAPABILITY "){0,15})(?! or|\\+|\\d)";

const char wy_pattern_of_container[] = "(?:nvidia/pytorch:|NVIDIA Release |NGC (?:[Pp]y[Tt]orch )?(?:container )?)2\\d\\.[01]\\d";

const char wy_pattern_of_free_threading[] =
    "free-threading build|(?:python3\\.1\\d|Python 3\\.1\\d(?:\\.\\d)?|\\.cpython-31\\d|\\.cp31\\d"
    "|(?i:python" IS "(?:py|cp)31\\d))[tT]\\b";
/* clang-format on */
