"""What the safety gate knows to be safe, mostly as regular expressions. `safety` applies them."""

from __future__ import annotations

from claude_signals.shell import messages


def _any_of(*expressions: str) -> str:
    return "|".join(expressions)


_ENVIRONMENT = r"(?:\S+/)?(?:\.?v?env[\d._-]*|\.?virtualenv|\.(?:tox|nox|virtualenvs)/[\w.-]+)"
IN_THE_PROJECT = rf"{_ENVIRONMENT}/(?:bin|Scripts)|(?:\S+/)?(?:node_modules/\.bin|vendor/bin)"
HOME = r"(?:~|\$HOME|\$\{HOME\}|/Users/[^/]+|/home/[^/]+|/root)"
# Folders in which programs are usually installed.
INSTALLED = _any_of(
    r"(?:/usr|/usr/local|/opt/homebrew|/opt/local|/snap|/usr/local/go|)/s?bin",
    r"/(?:usr/local|opt/homebrew)/opt/[\w@.-]+/(?:libexec/gnu)?bin",
    r"/usr/lib/[\w./-]+/bin",
    r"/usr/(?:local/)?share/dotnet",
    r"\$\(go env GOPATH\)/bin",
    r"\$(?:GOPATH|JAVA_HOME)/bin",
    rf"{HOME}/(?:go/bin|bin|\.dotnet(?:/tools)?|\.(?:local|cargo|bun|deno|volta|rbenv|pyenv"
    r"|asdf|nvm|sdkman|yarn|pixi)(?:/[\w@.-]+)*/(?:bin|shims))",
)
USUAL = (
    r"|bin|shims|tools|share|mise|installs|versions|candidates|current|node|nodejs|python|ruby|java"
    r"|go|golang|v?\d[\d.]*"
)
IN_COMPOSE = r"docker[ -]compose (?:exec(?: -T)?|run --rm(?: -T)?) (\w[\w-]*) "

# Words that run the rest of the command with the project's own tools.
LAUNCHER = _any_of(
    r"uv run(?: --(?:frozen|locked|no-sync|quiet|dev|all-extras|all-groups|active)| -q| --"
    r"(?:extra|group|python|package)[ =][\w.-]+)*",
    r"(?:poetry|pipenv|pdm|hatch|rye|pixi|devbox) run",
    r"(?:bundle|npm|pnpm|yarn|asdf) exec(?: --)?",
    r"mise (?:exec|x) --",
    r"direnv exec \.",
    r"nix develop (?:-c|--command)",
    r"go tool",
    r"dotnet tool run",
    r"(?:conda|mamba|micromamba) run -n [\w.-]+",
    r"corepack",
    r"xcrun",
    r"uv(?= pip )",
    r"(?:microk8s|k3s|k0s)(?= (?:kubectl|helm3?|ctr) )",
    r"minikube(?= kubectl )",
    r"(?:npx|bunx)(?: --no-install| --no)?(?= [\w@])",
    r"uvx(?= \w)",
    r"(?:python[\d.]*|py) -m",
    r"(?:pnpm|yarn)(?= (?:tsc|eslint|prettier|jest|vitest|biome|playwright|tsx|vite|turbo) )",
    r"(?:ba|z)?sh(?= \S+\.(?:ba|z)?sh )",
    r"(?:ba)?sh(?= (?:\./)?(?:gradlew|mvnw) )",
    r"g?timeout(?: -\w \w+)* \d+[smh]?",
    r"time",
    r"nice(?: -n \d+)?",
    r"stdbuf(?: -\w+)+",
    r"unbuffer",
    r"caffeinate",
    r"xvfb-run(?: -a| --auto-servernum)?",
)
# Programs that stand in for each other.
SIBLINGS = (
    r"python[\d.]*|py", r"pip[\d.]*", r"npm|pnpm|yarn|bun", r"npx|pnpx|bunx", r"node|nodejs",
    r"rg|[eg]?grep|ag|ack", r"fd|fdfind|g?find", r"g?make", r"gradlew?", r"mvnw?", r"g?sed",
    r"[gm]?awk", r"g?date", r"g?stat", r"g?tar", r"g?readlink|g?realpath", r"g?head", r"g?cat|bat",
    r"md5|md5sum", r"shasum|sha256sum", r"open|xdg-open", r"docker|podman", r"pwsh|powershell",
    r"cc|gcc|clang", r"terraform|tofu", r"ss|netstat|lsof", r"tree|ls|g?find", r"g?xargs",
)  # fmt: skip
CHOSEN_BY_A_PROJECT = r"p?np[mx]|yarn|bunx?|gradlew?|mvnw?"
WORDS_OF_THE_MACHINE = ("export", "microk8s", "k3s", "k0s", "minikube", "xcrun", "corepack", "uvx")
INTERPRETER = r"python[\d.]*|py|node|tsx|ruby|perl|php"
# Such a wrapper is there to hold the command back, so it may not be left out.
CONFINING = r"sand|jail|bwrap|safe|dry|confirm|guard|lock|root|share|proxy.|socks|vault|env|ssh|su"

JAVA_HOME = r"\$\(/usr/libexec/java_home(?: -v ?[\d.]+)?\)"
# Variables that may be set or left out.
VARIABLES = _any_of(
    r"(?:PYTHONPATH|NODE_PATH|MYPYPATH)=(?!/tmp)[\w$./:{}-]+",
    r"(?:JAVA_HOME|GOROOT|DOTNET_ROOT|ANDROID_HOME|ANDROID_SDK_ROOT|DEVELOPER_DIR|VIRTUAL_ENV"
    r"|GOCACHE|GOMODCACHE|GOLANGCI_LINT_CACHE|UV_CACHE_DIR|npm_config_cache"
    r"|TMPDIR|GOTMPDIR|CARGO_TARGET_DIR|GRADLE_USER_HOME|XDG_CACHE_HOME|PRE_COMMIT_HOME"
    r"|(?:PIP|RUFF|MYPY)_CACHE_DIR|MPLCONFIGDIR|SDKROOT)=[\w$~@./{}-]+",
    rf"JAVA_HOME={JAVA_HOME}",
    r"(?:(?:DY)?LD_(?:FALLBACK_)?LIBRARY|LIBRARY|PKG_CONFIG)_PATH="
    r"/(?:usr|opt/homebrew)(?:/[\w@-]+)+",
    r"GOWORK=off|GOFLAGS=-(?:mod=mod|buildvcs=false)|SQLX_OFFLINE=(?:true|1)|GOROOT=",
    r"(?:LANG|LC_[A-Z]+|TZ|TERM|NO_COLOR|FORCE_COLOR|PYTHONUTF8|PYTHONIOENCODING"
    r"|PYTHONUNBUFFERED|CGO_ENABLED|GOTOOLCHAIN|MSYS_NO_PATHCONV|DOTNET_CLI_UI_LANGUAGE"
    r"|GOEXPERIMENT|RUSTUP_TOOLCHAIN|(?:PY|RB|NOD)ENV_VERSION|SDL_(?:VIDEO|AUDIO)DRIVER"
    r"|DOTNET_ROLL_FORWARD|QT_QPA_PLATFORM|MPLBACKEND)=[\w./+-]+",
    r"(?:GIT_|GH_|AWS_)?PAGER=(?:cat)?",
    r"NODE_OPTIONS=--(?:max[-_]old[-_]space[-_]size=\d+|experimental-vm-modules"
    r"|openssl-legacy-provider|no-experimental-[a-z-]+)",
)
# These point a check at its test settings. To leave one out would point it elsewhere.
FOR_A_TEST = _any_of(
    r"(?:[A-Z]+_)*(?:ENV|ENVIRONMENT)=[Tt]est(?:ing)?",
    r"DJANGO_SETTINGS_MODULE=[\w.]*(?<![a-z])test\w*(?:\.settings)?",
    r"(?:[A-Z]+_)+URL=http://(?:localhost|127\.0\.0\.1)(?::\d+)?/?",
)
# The names of scripts that only build or generate the project's own files.
_MAKES_FILES = (
    r"(?:build|compile|codegen|gen|generate|typegen|protos?|deps|assets|frontend)"
    r"(?:[:-](?:types|protos?|client|packages|libs?|deps|shared|core|ui|web|frontend|assets|css))?"
)
# Steps that get a project ready, from what the project itself declares.
SET_UP = _any_of(
    r"(?:npm|pnpm|yarn|bun) (?:ci|i|install)(?: --(?:frozen-lockfile|immutable|silent|no-audit"
    r"|no-fund|prefer-offline|ignore-scripts))*",
    r"yarn",
    r"uv (?:sync|venv)(?: --(?:frozen|locked|dev|quiet|all-extras|all-groups)| -q| --(?:extra"
    r"|group)[ =]\w+)*",
    r"(?:poetry|pipenv|pdm|bundle|composer|pod|mise|pixi) install",
    r"pip[\d.]* install(?: -q| --quiet)*(?: -r (?:\w+/)?[\w-]*requirements[\w/-]*\.txt|"
    r"(?: -e)? \.(?:\[[\w,]+\])?)+(?: -q| --quiet)*",
    r"venv \.?v?env",
    r"go mod (?:download|tidy)",
    r"cargo fetch",
    r"dotnet (?:tool )?restore",
    r"mix deps\.get",
    r"swift package resolve",
    r"(?:flutter|dart) pub get",
    r"prisma generate",
    r"terraform init",
    rf"(?:(?:npm|pnpm|yarn|bun|turbo|mise)(?: -r)?(?: run)?|make|just|task) {_MAKES_FILES}",
    r"(?:npm|pnpm) rebuild",
    r"go generate(?: \./[\w./]*)?",
    r"(?:buf|sqlc|templ) generate",
    r"(?:next|react-router) typegen|(?:svelte-kit|astro) sync|nuxi prepare",
    r"playwright install(?: chromium| firefox| webkit)*",
    r"cmake(?: -S \.)? -B build",
    r"(?:cargo|dotnet|swift|make) build",
    r"git fetch(?: origin)?(?: [\w/.][\w/.-]*| --tags| --unshallow| -q)?",
    r"git submodule update --init(?: --recursive)?",
    r"mkdir -p [\w./-]+",
    r"chmod u?\+x (?!/)[\w./-]+",
    rf"(?:source|\.) (?:{_ENVIRONMENT}/(?:bin|Scripts)/activate|{HOME}/\.(?:nvm/nvm\.sh"
    r"|cargo/env))",
    r"[nf][vn]m use(?: v?[\d.]+)?",
    r"conda activate [\w.-]+",
    r"docker[ -]compose (?:up(?: -d| --wait)+|start)(?: (?:test[_-])?(?:db|database|postgres"
    r"|postgresql|mysql|mariadb|redis|cache|mongo|mongodb|minio|rabbitmq|localstack))*",
    r"(?:colima|orb|podman machine) start|open -a (?:Docker|OrbStack)",
)
DRASTIC_NAME = (
    r"(?i)del|remov|destr|drop|down|flush|reset|prune|purge|wipe|clea[nr]|trunc|kill|nuke|eras"
    r"|publish|deploy|release|upload|push|send|apply|migrat|rollback|seed|force|prod|live"
)
THE_TOP = r"\$\(git rev-parse --show-toplevel\)|\$\{?CLAUDE_PROJECT_DIR\}?"

GH_READS = r"gh (?:pr|issue|run|repo|release|workflow|label) (?:view|list|diff|checks|status)\b"
# Work that harms nothing, in whichever directory of the project it is done.
EVERYDAY = _any_of(
    r"git (?:add|commit)\b(?!.* (?:-\w*[nf]\w*|--(?:no-|force|amend)))",
    r"(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|bundle|format|fmt|generate|docs|add|install"
    r"|ci)\b(?!.* (?:-g|--global|--force))",
    r"go (?:mod|fmt|generate|list|doc|get)\b",
    r"gofmt\b",
    r"make$",
    r"cargo (?:fmt|doc|add|metadata)\b",
    r"uv (?:sync|lock|add)\b",
    r"terraform (?:plan|validate|fmt|init)\b",
    r"docker[ -]compose (?:ps|logs|build|config)\b",
    r"(?:ruff|prettier|black|biome)\b",
)
ABOUT_THE_DIRECTORY = (messages.WRONG_DIRECTORY, messages.MISSING_PATH, messages.MISSING_MODULE)
IS_MISSING = (messages.MISSING_PROGRAM, messages.MISSING_SCRIPT)
COULD_NOT_START = (messages.MISSING_PROGRAM, messages.MISSING_MODULE, messages.BAD_ARGUMENTS)
A_DEPLOYMENT = r"(?i)(?:^|[/_-])(?:prod|production|prd|live|staging|stage)(?:$|[/_-])"
# Arguments that may be added or left out, by program.
HARMLESS_ARGUMENTS = {
    "sed": r"|-E|-r|-e", "gsed": r"|-E|-r|-e", "xargs": r"-r|--no-run-if-empty",
    "curl": r"-[sSLfg]+|--(?:silent|show-error|location|fail|globoff|compressed)",
    "git": r"--no-pager|--no-edit|--", "vitest": r"run|--run", "mktemp": r"-[dtp]",
    "jest": r"--runInBand|--watchAll=false", "cp": r"-[rRpa]+", "mkdir": r"-p",
}  # fmt: skip
ABOUT_OUTPUT = r"--(?:verbose|quiet|silent|no-colou?r|colou?r(?:=\w+)?|no-progress|no-header)"
# Any program may do without these when it does not know them.
PRESENTATION = r"--(?:json|format|plain|porcelain|pretty|raw|short|compact)(?:=\w+)?|json"
# A test runner may do without these when it does not know them.
TEST_EXTRAS = (
    r"--(?:timeout|cov[\w-]*|coverage|reporter|runInBand|watchAll|testPathPatterns?|run|tb"
    r"|numprocesses|no-cov|no-coverage|durations)(?:=\S*)?|-[nqvx]|auto|\d+"
)
# Options that choose what a check compiles, and leave out none of its tests.
OF_THE_BUILD = (
    r" (?:--all-features|--lib|--bins|--workspace|--import-mode=importlib|(?:--?tags|--features"
    r"|--framework)[ =](?![\w,-]*(?:live|prod|skip))[\w.,-]+|-f net[\d.]+"
    r"|--config[ =](?:vitest|jest)\.(?:e2e\.|unit\.|integration\.)?config\.\w+)(?= |$)"
)
# How a command names one package of a workspace, by program.
NAMES_A_PACKAGE = {
    "npm": ("-w", "--workspace"), "pnpm": ("--filter", "-F"), "yarn": ("workspace",),
    "bun": ("--filter",), "turbo": ("--filter",), "cargo": ("-p", "--package"), "mvn": ("-pl",),
    "mvnw": ("-pl",),
}  # fmt: skip
# Where a program rejects one of these, another of the same row means the same.
SYNONYMS = (
    r"--(?:body|comment|desc|description|message|notes?|reason|summary|text)",
    r"--(?:name|title)", r"--(?:labels?|tags?)", r"--(?:state|status)",
    r"describe|get|info|list|ls|show|status|view",
)  # fmt: skip
PROJECTS_OWN_BUILD = r"(?:\./)?(?:bin|build|dist|target/(?:debug|release))/|\./"
# The words of a script or target that may stand in for a check which is missing.
OF_A_CHECK = (
    r"tests?|unit|specs?|checks?|lint|types?|typecheck|tsc|build|compile|verify|vet|clippy|format"
    r"|fmt|eslint|jest|vitest|pytest|ruff|mypy|ci|all|run|once|fast|quick|js|ts|py|go|web|app|lib"
    r"|frontend|backend|client|server|api|"
)
