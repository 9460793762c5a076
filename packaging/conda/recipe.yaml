# The program and the C++ library. From the top of the checkout, this compiles and packs them:
#
#   rattler-build build --recipe packaging/conda --channel conda-forge
#
# scripts/release.sh has compiled them already, with the same packages, and names its folders.

context:
  version: 0.2.0
  built: ${{ env.get("SUREWARP_BUILD", default="") }}

package:
  name: surewarp
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    env:
      BUILT: ${{ built }}
      LIBRARIES: ${{ env.get("SUREWARP_TOOLCHAIN", default="") }}
    content:
      - if: not built
        then:
          - BUILT=$PWD/build LIBRARIES=$PREFIX
          # Not conda's flags, whose hardening would slow the inner loops, nor its CMAKE_ARGS, which
          # would hide the toolkit.
          - CXXFLAGS= cmake -B build -G Ninja -DSUREWARP_TESTS=OFF -DSUREWARP_EVERY_CARD=ON
            -DCMAKE_PREFIX_PATH="$PREFIX;$CONDA_BUILD_SYSROOT/usr" -DCUDAToolkit_ROOT="$BUILD_PREFIX"
            -DCMAKE_REQUIRE_FIND_PACKAGE_CUDAToolkit=ON -DCMAKE_CUDA_HOST_COMPILER="$CXX"
          - cmake --build build
      - cmake --install "$BUILT" --prefix "$PREFIX" --strip
      - python packaging/notices.py "$PREFIX/share/doc/surewarp/licenses" "$LIBRARIES" "$BUILD_PREFIX"

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - python
    - if: not built
      then: [ninja, pkgconf, cuda-version 12.9.*, cuda-nvcc-impl, cuda-cccl, cuda-cudart-static, cuda-nvrtc-dev]
  host:
    - cli11
    - fmt
    - gmp
    - isa-l
    - libhwy
    - lua 5.4.*
    - nettle
    - nlohmann_json
    - opencl-headers
    - pugixml
    - if: built
      then: [bzip2, liblzma-devel, openssl, zlib, zstd] # libarchive is inside it
      else: libarchive * lgpl*
  # Any of CUDA's packages would keep this one from machines with an old driver, and from
  # environments of another CUDA.
  ignore_run_exports:
    by_name: [cuda-version, cuda-cudart, cuda-nvrtc]

tests:
  - files:
      source: [tests/data/index/cases/plain.fa, tests/data/components/made/random.mtx.gz, tests/data/separation/small-19.txt]
    script:
      - test "$(surewarp --version)" = "surewarp ${{ version }}"
      - surewarp index tests/data/index/cases/plain.fa -p genome --verify
      - surewarp components tests/data/components/made/random.mtx.gz --labels labels.npy --verify
      - surewarp scan labels.npy -o sums.npy --verify
      - surewarp mersenne -prp 127 | grep "probable prime"
      - surewarp separation simulate -a tests/data/separation/small-19.txt --stars 100 -o stars.txt
      - surewarp separation -a tests/data/separation/small-19.txt -s stars.txt

about:
  summary: Genome indexing, components, scan, Mersenne testing and separation on GPUs
