#!/usr/bin/env bash
# Builds the libraries for Windows into FOLDER, with mingw-w64, from Debian 13's source packages.
# Those under the LGPL become DLLs, and the others static. FOLDER/licenses gets their notices.
#
#   packaging/windows/libraries.sh FOLDER
set -euo pipefail
here=$(dirname "$(realpath "$0")")
prefix=$(realpath -m "$1")
work=$prefix/work
host=x86_64-w64-mingw32
export CC=$host-gcc-posix CXX=$host-g++-posix SUREWARP_WINDOWS_LIBRARIES=$prefix
export MAKEFLAGS=-j$(($(nproc) + 1))

shipped=(bzip2 cli11 fmtlib gmp highway khronos-opencl-headers libarchive libisal libzstd lua5.4
  nettle nlohmann-json3 pugixml xz-utils zlib)
for_tests=(googletest rapidcheck)

fetch_sources() {
  mkdir -p "$work/apt/lists/partial"
  local mirror
  # shellcheck disable=SC2016 # apt fills it in
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:?run apt-get update first} trixie main" \
    >"$work/apt/sources.list"
  local options=(-qq -o "Dir::Etc::SourceList=$work/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State=$work/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$work/apt"
    -o APT::Sandbox::User="$(id -un)")
  cd "$work"
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --only-source --download-only "${shipped[@]}" "${for_tests[@]}"
  for package in "${shipped[@]}" "${for_tests[@]}"; do
    dpkg-source --no-copy --extract "$package"_*.dsc "$package" >/dev/null 2>&1
  done
}

# with_cmake OPTION...: for a library that installs itself.
with_cmake() {
  cmake -B built -G Ninja --toolchain "$here/toolchain.cmake" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS=-O2 -DCMAKE_CXX_FLAGS=-O2 "$@"
  cmake --build built --target install
}

# static_library NAME COMPILER ARGUMENT...: for one that is quicker to compile than to configure.
static_library() {
  "${@:2}" -O2 -c
  "$host-ar" rcs "$prefix/lib/lib$1.a" ./*.o
}

# describe NAME LIBS [CFLAGS], for pkg-config.
describe() {
  printf 'Name: %s\nDescription:\nVersion: %s\nLibs: -L%s/lib %s\nCflags: -I%s/include %s\n' "$1" \
    "$(dpkg-parsechangelog -S Version)" "$prefix" "$2" "$prefix" "${3:-}" >"$prefix/lib/pkgconfig/$1.pc"
}

build_gmp() {
  mkdir doc && printf 'all install:\n' >doc/Makefile.in # Debian leaves the manual out
  find . -name Makefile.in -exec touch aclocal.m4 configure config.in {} +
  env -u CXX ./configure --host=$host --prefix="$prefix" --enable-fat --enable-shared --disable-static CC_FOR_BUILD=gcc
  make
  make install
  # Its own C++ library would be a DLL with a second libstdc++.
  cp gmpxx.h "$prefix/include"
  cd cxx
  static_library gmpxx "$CXX" -I.. -D__GMP_WITHIN_GMPXX -D__GMP_DECLSPEC_XX= os*.cc
  cd ..
  sed -i 's/^#define __GMP_LIBGMP_DLL .*/#define __GMP_LIBGMP_DLL 0/' "$prefix/include/gmp.h"
  describe gmpxx "-lgmpxx -lgmp.dll"
}

build_nettle() {
  touch configure config.h.in stamp-h.in # or Debian's patches would call for autoconf
  ./configure --host=$host --prefix="$prefix" --libdir="$prefix/lib" --disable-{public-key,static,documentation,openssl} \
    CFLAGS=-O2 CC_FOR_BUILD=gcc
  make all-here
  make install-here
  describe nettle -lnettle.dll
}

build_zlib() {
  static_library z "$CC" {adler32,crc32,deflate,inf*,trees,zutil}.c
  cp zlib.h zconf.h "$prefix/include"
}

build_bzip2() {
  static_library bz2 "$CC" {blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
  cp bzlib.h "$prefix/include"
}

build_libzstd() {
  static_library zstd "$CC" -DZSTD_DISABLE_ASM lib/{common,decompress}/*.c
  cp lib/zstd.h lib/zstd_errors.h "$prefix/include"
}

build_xz-utils() { with_cmake -DXZ_{NLS,DOC,TOOL_{XZ,XZDEC,LZMADEC,LZMAINFO}}=OFF -DXZ_THREADS=no; }

build_libarchive() {
  # Of zstd only the decoder is there, which the test for the library does not expect.
  with_cmake -DENABLE_{ACL,CAT,CNG,CPIO,EXPAT,ICONV,LIBB2,LIBXML2,LZ4,OPENSSL,PCRE{,2}POSIX,TAR,TEST,UNZIP,WERROR,XATTR}=OFF \
    -DHAVE_LIBZSTD=1 -DCMAKE_C_FLAGS=-O1
  describe libarchive "-larchive -lzstd -llzma -lbz2 -lz -lbcrypt" -DLIBARCHIVE_STATIC
}

build_libisal() {
  make -f Makefile.unx arch=mingw AS=nasm CC="$CC" AR="$host-ar" units="crc igzip" lib
  cp bin/isa-l.a "$prefix/lib/libisal.a"
  install -D -t "$prefix/include/isa-l" include/{crc,igzip_lib}.h
  describe libisal -lisal
}

build_lua5.4() {
  rm src/lua.c src/luac.c
  touch src/lua5.4-deb-multiarch.h
  static_library lua "$CC" '-DDEB_HOST_MULTIARCH=""' src/*.c
  cp src/{lua.h,lua.hpp,luaconf.h,lualib.h,lauxlib.h,lua5.4-deb-multiarch.h} "$prefix/include"
  describe lua5.4 -llua
}

build_highway() {
  static_library hwy "$CXX" -I. -DHWY_STATIC_DEFINE hwy/{abort,per_target,targets}.cc
  find hwy -name '*.h' -exec cp --parents -t "$prefix/include" {} +
  describe libhwy -lhwy -DHWY_STATIC_DEFINE
}

build_pugixml() { with_cmake -DPUGIXML_NO_XPATH=ON; }
build_fmtlib() { with_cmake -DFMT_{DOC,TEST}=OFF; }
build_cli11() { with_cmake -DCLI11_BUILD_{DOCS,EXAMPLES,TESTS}=OFF; }
build_nlohmann-json3() { with_cmake -DJSON_BuildTests=OFF; }
build_khronos-opencl-headers() { cp -r CL "$prefix/include"; }
build_googletest() { with_cmake -DCMAKE_CXX_FLAGS=-O0 -DCMAKE_CXX_STANDARD=20; }
build_rapidcheck() { with_cmake -DCMAKE_CXX_FLAGS="-O0 -Wa,-mbig-obj" -DRC_ENABLE_GTEST=ON -DCMAKE_UNITY_BUILD=ON; }

build() {
  for package in "$@"; do
    (cd "$work/$package"; "build_$package") >"$work/$package.log" 2>&1 &
    wait $! || { tail -n 20 "$work/$package.log" && echo "$package did not build" && return 1; }
  done
}

write_notices() {
  {
    cat "$here/notices.md"
    for package in "${shipped[@]}"; do
      install -D -m 644 "$work/$package/debian/copyright" "$prefix/licenses/$package/copyright"
      echo "| $package | $(dpkg-parsechangelog -l "$work/$package/debian/changelog" -S Version) |"
    done
  } >"$work/NOTICES.md"
  cp "$work"/{NOTICES.md,gmp/COPYING.LESSERv3,gmp/COPYINGv3} "$prefix/licenses"
}

mkdir -p "$prefix"/{include,lib/pkgconfig}
fetch_sources
# Configuring keeps only one core busy.
build gmp nettle libisal lua5.4 highway &
first_lane=$!
build zlib bzip2 libzstd xz-utils libarchive pugixml fmtlib cli11 nlohmann-json3 khronos-opencl-headers "${for_tests[@]}"
wait "$first_lane"
"$host-strip" "$prefix"/bin/*.dll # nine tenths of their bytes are for a debugger
write_notices
rm -rf "$work"
