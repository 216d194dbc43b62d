# shellcheck shell=bash
# Installs the missing packages of deploy/dependencies.txt. Sourced by ./dev.

CONDA_TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/livegrid/tools
declare -A SERVICES=([etcd-server]=etcd [nats-server]=nats-server [prometheus]=prometheus
  [redis-server]=redis-server)

# packages GROUP...
packages() { deploy/list-dependencies.sh "$@"; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# install_debian GROUP...
install_debian() {
  local missing
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian; install the equivalents of deploy/dependencies.txt yourself"
    return
  fi
  # shellcheck disable=SC2016
  mapfile -t missing < <(packages "$@" | sort -u |
    grep -vxFf <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'))
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || command -v sudo >/dev/null ||
    fail "there is no sudo, so run this as root first: apt-get install ${missing[*]}"
  say "installing from Debian, which can take minutes: ${missing[*]}"
  mkdir -p build
  { as_root apt-get update -qq &&
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y --no-install-recommends "${missing[@]}"; } </dev/null >build/apt.log 2>&1 ||
    { tail -n 20 build/apt.log >&2 && fail "apt-get failed; all that it said is in build/apt.log"; }
  turn_off_services "${missing[@]}"
}

# turn_off_services PACKAGE... Debian has just started these, some of them open to the network.
# Livegrid needs only their programs, and starts its own on free loopback ports.
turn_off_services() {
  local package service
  for package; do
    service=${SERVICES[$package]:-}
    if [[ $service ]] && systemctl --quiet is-active "$service" 2>/dev/null; then
      say "turning off the service $service, which came with $package and is not needed"
      as_root systemctl --quiet disable --now "$service" || say "$service is still running"
    fi
  done
}

# install_conda_forge GROUP. Each check that needs one of these tools says so when it is absent,
# and fails if CI=true.
install_conda_forge() {
  local spec specs missing=() verb=create
  mapfile -t specs < <(packages "$1")
  for spec in "${specs[@]}"; do
    compgen -G "$CONDA_TOOLS/conda-meta/${spec/=/-}[.-]*.json" >/dev/null || missing+=("$spec")
  done
  ((${#missing[@]})) || return 0
  if ! command -v micromamba >/dev/null; then
    say "going on without ${missing[*]}: there is no micromamba (https://mamba.readthedocs.io)"
    return
  fi
  say "installing ${missing[*]} in $CONDA_TOOLS"
  [[ ! -d $CONDA_TOOLS/conda-meta ]] || verb=install
  micromamba "$verb" -y -q -p "$CONDA_TOOLS" -c conda-forge "${specs[@]}"
}

# ESLint needs 20.19, 22.13 or 24; the JavaScript client itself runs on 18.
has_node() {
  command -v npm >/dev/null && node -e '
    const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major >= 24 || minor >= { 20: 19, 22: 13 }[major] ? 0 : 1)' 2>/dev/null
}

# Fills node_modules from package-lock.json, unless it was filled from this very file.
install_npm() {
  local stamp=node_modules/.installed-lock.json
  if ! with_tools has_node && command -v micromamba >/dev/null; then
    install_conda_forge conda-forge-node
  fi
  if ! with_tools has_node; then
    say "going on without the JavaScript tools: they need Node.js 20.19, 22.13 or 24, or micromamba"
    return
  fi
  ! cmp -s package-lock.json "$stamp" || return 0
  say "installing the JavaScript tools in node_modules"
  with_tools npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error >&2
  cp package-lock.json "$stamp"
}

# Only for the commands that need them: on PATH, CMake would find conda's libraries too.
with_tools() { PATH=$CONDA_TOOLS/bin:$PATH "$@"; }
