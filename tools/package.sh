# shellcheck shell=bash
# Makes the packages in build/packages, with build/packaging for scratch. Sourced by ./dev.

PACKAGES=$PWD/build/packages
PACKAGING=$PWD/build/packaging

# The .deb has the version that the program prints. A test holds the other three to it.
make_deb() {
  local version folder=$PACKAGING/deb/livegrid
  version=$(build/release/bin/livegrid --version) &&
    mkdir -p "$folder" &&
    cp -r deploy/debian deploy/systemd "$folder" &&
    "$PYTHON" tools/manual_page.py build/release/bin/livegrid >"$folder/livegrid.1" &&
    write_changelog "${version#livegrid }" "$folder/debian" &&
    (cd "$folder" && BUILD=$OLDPWD/build/release dpkg-buildpackage --build=binary --no-sign) &&
    mv "$PACKAGING"/deb/*.deb "$PACKAGES"
}

# write_changelog VERSION FOLDER. Its date becomes that of the package's files.
write_changelog() {
  local date
  date=$(git log -1 --format=%cD 2>/dev/null || date -R)
  printf 'livegrid (%s) bookworm; urgency=medium\n\n  * Livegrid %s.\n\n -- %s  %s\n' \
    "$1" "$1" "$(sed -n 's/^Maintainer: //p' "$2/control")" "$date" >"$2/changelog"
}

make_wheel() {
  local folder=$PACKAGING/python
  mkdir "$folder" &&
    cp -r client/python/{livegrid,pyproject.toml} LICENSE "$folder" &&
    "$PYTHON" -m pip wheel --no-index --no-deps --no-build-isolation -w "$PACKAGES" "$folder"
}

make_npm_tarball() {
  with_tools npm pack --offline --workspace=livegrid --pack-destination="$PACKAGES"
}

make_chart() {
  # Helm would otherwise give the chart's archive and npm's the same name.
  with_tools helm package helm --destination "$PACKAGES/chart"
}

# make_packages [CMAKE_FLAG...]
make_packages() {
  local maker
  if ! with_tools has_node || ! with_tools command -v helm >/dev/null; then
    say "the packages need Node.js and Helm; install them, or micromamba"
    return 1
  fi
  configure release "$@" && compile release livegrid livegrid_client_package &&
    rm -rf "$PACKAGES" "$PACKAGING" && mkdir -p "$PACKAGES" "$PACKAGING" || return
  for maker in make_deb make_wheel make_npm_tarball make_chart; do
    "$maker" >"$PACKAGING/$maker.log" 2>&1 && continue
    cat "$PACKAGING/$maker.log" >&2
    say "$maker failed"
    return 1
  done
  find build/packages -type f | sort
}
